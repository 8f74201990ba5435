/**
 * `merge`: the run completes once its work is in the checkout. It gives up its turn in the queue whenever the worker
 * has to act, and takes a new one afterwards. With `resolve`, it has no work of its own and starts at the queue.
 */

/** @import { Call } from '../binary.js' */
/** @import { Verdict } from '../runs/hooks.js' */
/** @import { CaughtUp, Step } from '../runs/queue.js' */
/** @import { Run } from '../runs/run.js' */
/** @import { SessionRuns } from '../runs/session.js' */
/** @import { Feature } from './types.js' */
import { onBehalfOf } from '../binary.js'
import { Refusal } from '../errors.js'
import { describeConflicts, describeIncoming } from '../runs/catching-up.js'
import { QueueTurn } from '../runs/queue.js'
import { REPORT_AGAIN } from '../runs/reply.js'
import { originOf } from '../runs/worktrees.js'
import { checkOf } from './check.js'

/** How often the worker gets conflicts with no other merge in between. Other merges end, and so are not counted. */
const ROUNDS = 3

/** Runs whose work went into the checkout with that of another, with which they shared a turn. @type {WeakSet<Run>} */
const merged = new WeakSet()

/** @type {Feature} */
export function merge({ options, agent, cwd, home, active }) {
  const { binary, resolve, any_branch = false } = options
  if (!options.merge) return undefined
  if (options.max_permission === 'read-only') {
    const message = 'merge writes to the checkout, and the permission ceiling is read-only; send without it'
    throw new Refusal('permission_ceiling', message)
  }
  if (agent && !originOf(home, cwd)) {
    throw new Refusal('usage', 'this session works in the checkout itself, so it has nothing to merge; leave merge out')
  }
  if (!binary) throw new Refusal('usage', 'merge needs the dsh-baton binary; name it as binary')
  return run => {
    const session = () => active.session(run.record.session_id)
    const place = { binary, home, sender: onBehalfOf(options.environment) }
    const landing = new Landing({ run, session, place, any_branch })
    return {
      stage: ({ state }) => (state === 'completed' ? landing.takeTurn(true) : undefined),
      instead: resolve ? () => landing.takeTurn(false) : undefined,
    }
  }
}

class Landing {
  /** Whether the worker has been told of conflicts. */
  #told = false
  #rounds = 0
  /** @type {string | undefined} */
  #lastMerge
  /** What has come into the worktree since the worker last heard. @type {Set<string>} */
  #incoming = new Set()
  #given

  /**
   * @param {{
   *   run: Run, session: () => SessionRuns | undefined, any_branch: boolean,
   *   place: Pick<Call, 'binary' | 'home' | 'sender'>,
   * }} given
   */
  constructor(given) {
    this.#given = given
  }

  /**
   * @param {boolean} isChecked Whether the run's check, if it has one, has just passed.
   * @returns {Promise<Verdict | undefined>}
   */
  async takeTurn(isChecked) {
    const { run, session, place, any_branch } = this.#given
    if (merged.has(run)) return undefined
    if (session()?.hasWork) {
      const message = 'sub-agents or jobs are still at work in the worktree; stop them, then merge with resolve'
      throw new Refusal('busy', message)
    }
    run.setPhase('merging')
    const { run_id, session_id, cwd } = run.record
    const has_check = Boolean(checkOf(run))
    const entry = { run_id, session_id, cwd, has_check, passed: isChecked, told: this.#told, any_branch }
    const turn = new QueueTurn(place, entry)
    const giveUp = () => turn.close()
    run.signal.addEventListener('abort', giveUp)
    try {
      return await this.#follow(turn, await turn.next())
    } catch (error) {
      // It may have caught up just before.
      run.outdateCheck()
      throw error
    } finally {
      run.signal.removeEventListener('abort', giveUp)
      await turn.close()
    }
  }

  /**
   * @param {QueueTurn} turn
   * @param {Step} step
   * @returns {Promise<Verdict | undefined>}
   */
  async #follow(turn, step) {
    const { run } = this.#given
    switch (step.step) {
      case 'check':
        return (await this.#checkAgain(step.incoming)) ?? this.#follow(turn, await turn.goOn())
      case 'write':
        return this.#follow(turn, await run.uninterruptible(() => this.#write(turn)))
      case 'conflicts':
        return this.#handBack(step)
      case 'merged': {
        const { files, unchecked_with, deleted_untracked, needs_install, set_aside, ignored_files_in } = step
        const { check, changes } = run.record
        // An earlier run's pass stands if nothing has changed since.
        if (check && step.checked) run.note({ check: { ...check, passed: true, exit: 0 } })
        run.note({ unchecked_with, deleted_untracked, needs_install, set_aside, ignored_files_in })
        const own = new Set(changes?.files.map(({ path }) => path))
        if (!changes?.files_total && files.some(({ path }) => !own.has(path))) run.note({ merged_files: files })
        return undefined
      }
      case 'failed':
        run.note({ conflicts: step.conflicts })
        return { outcome: { state: 'failed', error: step.error } }
      default:
        throw new Error(`dsh-baton asked for ${step.step} out of turn; restart Harness, then merge with resolve`)
    }
  }

  /**
   * @param {string[]} incoming
   * @returns {Promise<Verdict | undefined>} Nothing if it passed.
   */
  async #checkAgain(incoming) {
    const { run } = this.#given
    for (const path of incoming) this.#incoming.add(path)
    run.outdateCheck()
    const verdict = await checkOf(run)?.again()
    if (!verdict) run.setPhase('merging')
    if (!verdict || !('tell' in verdict)) return verdict
    return { tell: [...this.#takeIncoming(), verdict.tell].join('\n\n') }
  }

  /** @param {QueueTurn} turn */
  async #write(turn) {
    const step = await turn.goOn()
    if (step.step !== 'evidence') return step
    const started = this.#given.session()?.runs.filter(run => run.hasStarted) ?? []
    for (const run of new Set([this.#given.run, ...started])) {
      merged.add(run)
      await run.collectChanges()
    }
    return turn.goOn()
  }

  /**
   * @param {CaughtUp} caughtUp
   * @returns {Verdict}
   */
  #handBack({ moved, incoming, conflicts, last_merge }) {
    const { run } = this.#given
    run.outdateCheck()
    this.#rounds = moved && last_merge !== this.#lastMerge ? 1 : this.#rounds + 1
    this.#lastMerge = last_merge
    const paths = conflicts.slice(0, 30).map(({ path }) => path).join(', ')
    if (this.#rounds > ROUNDS) {
      run.note({ conflicts })
      const code = moved ? 'checkout_busy' : 'conflict'
      const cause = moved ? 'the checkout kept changing the same lines' : 'the worker left conflict markers'
      const message = `${cause} in ${paths}. Nothing was merged; send a follow-up, or merge with resolve`
      return { outcome: { state: 'failed', error: { code, message } } }
    }
    for (const path of incoming) this.#incoming.add(path)
    run.log({ type: 'tool_call', tool: 'merge', text: `conflicts in ${paths}` })
    run.log({ type: 'tool_result', text: `[the conflicts in ${paths} went back to the worker]`, error: true })
    this.#told = true
    run.reply.askedAgain()
    const paragraphs = [...this.#takeIncoming(), ...describeConflicts(conflicts, run.record.origin), REPORT_AGAIN]
    return { tell: paragraphs.join('\n\n') }
  }

  #takeIncoming() {
    const paragraphs = describeIncoming([...this.#incoming])
    this.#incoming.clear()
    return paragraphs
  }
}
