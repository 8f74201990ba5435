/**
 * The worktrees that sessions work in. The binary makes and fills them; this reads its records, and asks it for a fresh
 * one when a session whose last was merged or discarded goes on.
 */

/** @import { RunRecord } from '../../types.js' */
/** @import { OnBehalf } from '../binary.js' */
import { existsSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { callBinary, callBinaryNow } from '../binary.js'
import { Refusal } from '../errors.js'
import { contains, readJson } from '../home.js'

const BLOCK_LIMIT_MS = 10_000
/** A worktree whose sender is no longer known is filled as it would be after a restart. */
const MAX_SENDERS = 4096

/** @typedef {Record<string, string | undefined>} Variables */

/**
 * @typedef {object} Worktree
 * @property {string} id
 * @property {string} origin The folder that it came from.
 */

/** @type {(home: string, name: string) => string} The record of whichever worktree of that name is living. */
const livingFile = (home, name) => join(home, 'worktrees', `${name}.json`)

/** @type {(home: string, id: string) => string} The record of a piece of work that was merged, discarded or undone. */
const outcomeFile = (home, id) => join(home, 'outcomes', `${id}.json`)

/** @param {{ repository: { root: string }, subfolder: string }} start */
const originAt = ({ repository, subfolder }) => join(repository.root, subfolder)

/** @type {(home: string, path: string) => boolean} */
export const isInWorktree = (home, path) => contains(join(home, 'worktrees'), path)

/**
 * The name of the worktrees that `path` lies in, if any.
 * @param {string} home
 * @param {string} path
 */
export function nameOf(home, path) {
  const all = join(home, 'worktrees')
  return (contains(all, path) && relative(all, path).split(sep)[0]) || undefined
}

/**
 * @param {string} file
 * @param {string} name
 * @returns {Worktree & { filling: boolean, leftOut: string[], hints: string[] } | undefined} Both are sentences.
 */
function readRecord(file, name) {
  const { id = name, start, filling = false, left_out = [], hints = [] } = readJson(file) ?? {}
  return start && { id, origin: originAt(start), filling, leftOut: left_out, hints }
}

/**
 * The worktree that stands around `path` now.
 * @param {string} home
 * @param {string} path
 */
export function livingWorktree(home, path) {
  const name = nameOf(home, path)
  return name ? readRecord(livingFile(home, name), name) : undefined
}

/**
 * The folder that the worktrees around `path` came from, even if none stands there now.
 * @param {string} home
 * @param {string} path
 */
export function originOf(home, path) {
  const name = nameOf(home, path)
  if (!name) return undefined
  return (livingWorktree(home, path) ?? readRecord(outcomeFile(home, name), name))?.origin
}

/**
 * Whether a run's own worktree still stands. One whose record cannot be read does.
 * @param {string} home
 * @param {{ cwd: string, worktree_id?: string }} run
 */
export function hasWorktree(home, { cwd, worktree_id }) {
  const name = nameOf(home, cwd)
  if (!name || !existsSync(livingFile(home, name))) return false
  const living = livingWorktree(home, cwd)
  return !living || living.id === (worktree_id ?? name)
}

/**
 * What has become of a piece of work. It is stored with the worktree, not with its runs.
 * @param {string} home
 * @param {string} id A worktree's, or that of a run which had none.
 * @returns {{ origin?: string, outcome?: 'merged' | 'discarded' | 'undone', worktree?: object }}
 *   `worktree` if it lives.
 */
export function standingOf(home, id) {
  const [name] = id.split('.')
  const living = readJson(livingFile(home, name))
  const isLiving = Boolean(living?.start) && (living.id ?? name) === id
  const { start, outcome, siblings } = (isLiving ? living : readJson(outcomeFile(home, id))) ?? {}
  const origin = start && originAt(start)
  if (!isLiving) return { origin, outcome }
  // A project with dependencies beside it lies deeper, so that relative paths to them stay inside.
  const depth = siblings?.depth ?? 0
  const path = join(home, 'worktrees', name, ...(depth ? [...Array(depth - 1).fill('_'), name] : []))
  return { origin, worktree: { path, branch: `dsh-baton/${name}`, origin } }
}

/**
 * A record, with what has become of its work.
 * @param {string} home
 * @param {RunRecord} run
 */
export function withWork(home, run) {
  const { origin = run.origin, ...standing } = standingOf(home, run.worktree_id ?? nameOf(home, run.cwd) ?? run.run_id)
  return { ...run, origin, ...standing }
}

export class Worktrees {
  /** The calls to the binary that are under way, so that those who need the same share one. */
  #calls = /** @type {Map<string, Promise<any>>} */ (new Map())
  /** @type {WeakMap<object, { key: string, changes: Variables }>} */
  #variables = new WeakMap()
  /** The last sender's binary, which also serves for what a person types. @type {string | undefined} */
  #binary
  /** The last sender to the worktrees of each name, oldest first. @type {Map<string | undefined, OnBehalf>} */
  #senders = new Map()

  /** @param {string} home */
  constructor(home) {
    this.home = home
  }

  get binary() {
    const installed = join(this.home, 'app', process.platform === 'win32' ? 'dsh-baton.exe' : 'dsh-baton')
    return this.#binary && existsSync(this.#binary) ? this.#binary : installed
  }

  /** @param {string | undefined} binary */
  useBinary(binary) {
    this.#binary = binary ?? this.#binary
  }

  /**
   * From now on the worktrees around `folder`, if there are any, are filled for this sender.
   * @param {string} folder
   * @param {OnBehalf} sender
   */
  useSender(folder, sender) {
    const name = nameOf(this.home, folder)
    if (!name) return
    this.#senders.delete(name)
    this.#senders.set(name, sender)
    if (this.#senders.size > MAX_SENDERS) this.#senders.delete(this.#senders.keys().next().value)
  }

  /**
   * Makes a worktree in which a session can start.
   * @param {{ source: object, asNow?: boolean }} from A checkout as the binary once found it, or as it is by now.
   * @param {OnBehalf} sender
   * @returns {Promise<Worktree & { cwd: string }>}
   */
  async create({ source, asNow }, sender) {
    const args = ['create', asNow ? 'now' : 'then', '--json']
    const worktree = await this.#run(args, sender, JSON.stringify(source)).catch(error => {
      const { code, message } = error.stdout ? JSON.parse(error.stdout).error : error
      throw new Refusal(code ?? 'failed', message)
    })
    this.useSender(worktree.cwd, sender)
    return worktree
  }

  /**
   * The worktree around `folder`, made afresh if the last one there has ended. Nothing for any other folder.
   * @param {string} folder
   * @returns {Promise<Worktree | undefined>}
   */
  async open(folder) {
    // Its record is written before its folder.
    const opening = this.#calls.get(`open ${folder}`)
    if (opening) return opening
    return livingWorktree(this.home, folder) ?? (originOf(this.home, folder) ? this.#share('open', folder) : undefined)
  }

  /**
   * Resolves once tools may work in `folder`.
   * @param {string} folder
   */
  async ready(folder) {
    if (livingWorktree(this.home, folder)?.filling) await this.#share('ready', folder)
  }

  /**
   * What to change in a command's variables, so that none names the checkout or a cache that it cannot write. Harness
   * starts a command without a pause, so this blocks, for a few milliseconds, once for each environment.
   * @param {object} session
   * @param {string} folder
   * @param {Variables} variables
   * @returns {Variables | undefined} Nothing outside a worktree.
   */
  variables(session, folder, variables) {
    const worktree = livingWorktree(this.home, folder)
    if (!worktree) return undefined
    const input = JSON.stringify(variables)
    const key = `${worktree.id} ${worktree.filling} ${input}`
    const known = this.#variables.get(session)
    if (known?.key === key) return known.changes
    const { binary, home } = this
    const args = ['worktree', 'variables', folder]
    const changes = JSON.parse(callBinaryNow({ binary, home, args, input, timeout: BLOCK_LIMIT_MS }))
    this.#variables.set(session, { key, changes })
    return changes
  }

  /**
   * @param {string} verb
   * @param {string} folder
   */
  #share(verb, folder) {
    const key = `${verb} ${folder}`
    const sender = this.#senders.get(nameOf(this.home, folder))
    const call = this.#calls.get(key) ?? this.#run([verb, folder], sender).finally(() => this.#calls.delete(key))
    this.#calls.set(key, call)
    return call
  }

  /**
   * @param {string[]} args
   * @param {OnBehalf} [sender]
   * @param {string} [input]
   */
  async #run(args, sender, input) {
    const { binary, home } = this
    return JSON.parse(await callBinary({ binary, home, sender, args: ['worktree', ...args], input }))
  }
}
