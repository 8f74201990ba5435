/**
 * The binary's side of the merge queue. It holds the lock and writes every file; `src/ops/queue.rs` has the steps.
 */

/** @import { Conflict, FileChange, Landed } from '../../types.js' */
/** @import { Call } from '../binary.js' */
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { optionsOf } from '../binary.js'

/**
 * @typedef {object} CaughtUp
 * @property {boolean} moved Whether the checkout had changed. If not, any conflicts are left from before.
 * @property {string[]} incoming The files that came into the worktree.
 * @property {Conflict[]} conflicts
 * @property {string} last_merge Differs once another worktree has been merged into the checkout.
 */

/**
 * @typedef {{ step: 'check', incoming: string[] } | { step: 'write' } | { step: 'evidence' } |
 *   ({ step: 'merged', checked: boolean, files: FileChange[] } & Landed) | ({ step: 'conflicts' } & CaughtUp) |
 *   { step: 'failed', error: { code: string, message: string }, conflicts?: Conflict[] }} Step
 */

/** One turn in the queue: a process of the binary's, which prints a line for each step and then waits for a line. */
export class QueueTurn {
  #child
  #lines
  /** @type {Promise<string>} */
  #complaint

  /**
   * @param {Pick<Call, 'binary' | 'home' | 'sender'>} place
   * @param {object} entry
   */
  constructor(place, entry) {
    // In a group of its own, so that Ctrl-C in a window's terminal does not stop it halfway through the files.
    const detached = process.platform !== 'win32'
    const child = spawn(place.binary, ['queue', 'turn', JSON.stringify(entry)], { ...optionsOf(place), detached })
    /** @type {PromiseWithResolvers<string>} */
    const { promise, resolve } = Promise.withResolvers()
    // First, since an error that nobody hears ends Harness, and a process that gets no pipes has one on its way.
    child.on('error', error => resolve(error.message))
    if (!child.stdin) throw new Error('Harness has too many files open to start a merge; merge again later')
    const said = text(child.stderr).catch(() => '')
    child.on('close', () => resolve(said))
    // Writing to a process that has ended fails, and `next` reports why it did.
    child.stdin.on('error', () => {})
    this.#child = child
    this.#lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
    this.#complaint = promise
  }

  /** @returns {Promise<Step>} */
  async next() {
    const { value, done } = await this.#lines.next()
    if (!done) return JSON.parse(value)
    throw new Error((await this.#complaint).trim() || 'dsh-baton was stopped while merging; merge again')
  }

  /** @returns {Promise<Step>} */
  goOn() {
    this.#child.stdin.write('\n')
    return this.next()
  }

  /** Resolves once it has ended, which it does as soon as no file is being written. */
  async close() {
    this.#child.stdin.end()
    await this.#complaint
  }
}
