/** The queue of one batch. Each task is a recorded run from the start, and gets its session when its turn comes. */

/** @import { Run } from './run.js' */
/** @import { Outcome } from './tracker.js' */
import { errorOf } from '../errors.js'
import { INTERRUPTED } from './store.js'

/** Failures that have nothing to do with the task that met them, so that each later one would meet them too. */
const HITS_ALL = [
  'AUTH', 'QUOTA', 'MISSING_CREDENTIAL', 'INVALID_CREDENTIAL', 'ACCOUNT_QUOTA', 'ACCOUNT_SIGN_IN_REQUIRED',
  'ACCOUNT_TOKEN_INVALID', 'no_credentials', 'sandbox_unavailable',
]

/** @typedef {() => Promise<unknown>} Start Gives a task its session, and hands its message over. */

export class Batch {
  /** @type {Map<Run, Start>} */
  #waiting
  /** @type {Map<Run, Promise<unknown>>} */
  #starting = new Map()
  #free
  #changed

  /**
   * @param {Map<Run, Start>} tasks In order.
   * @param {number} maxParallel
   * @param {() => void} changed Called when a run has ended without a session.
   */
  constructor(tasks, maxParallel, changed) {
    this.runs = [...tasks.keys()]
    this.#waiting = tasks
    this.#free = maxParallel
    this.#changed = changed
  }

  /** How many tasks await their turn. */
  get waiting() {
    return this.#waiting.size
  }

  /** Starts as many tasks as there is room for. */
  advance() {
    for (const [run, start] of this.#waiting) {
      if (!this.#free) return
      this.#waiting.delete(run)
      this.#work(run, start)
    }
  }

  /**
   * Ends a task that awaits its turn. For any other it resolves to false, once the task is final or has its session.
   * @param {Run} run
   * @param {Outcome} outcome
   */
  async withdraw(run, outcome) {
    const wasWaiting = this.#waiting.delete(run)
    await (wasWaiting ? this.#end(run, outcome) : this.#starting.get(run))
    return wasWaiting
  }

  /**
   * Ends the tasks that await their turn. Resolves once each task is final or has its session.
   * @param {Outcome} outcome
   */
  async stop(outcome) {
    const runs = [...this.#waiting.keys()]
    this.#waiting.clear()
    await Promise.all([...runs.map(run => run.end(outcome)), ...this.#starting.values()])
    this.#changed()
  }

  /**
   * @param {Run} run
   * @param {Start} start
   */
  async #work(run, start) {
    this.#free--
    const starting = start().catch(error => this.#end(run, failureOf(error)))
    this.#starting.set(run, starting)
    await starting
    this.#starting.delete(run)
    await run.final
    this.#free++
    const { name, error } = run.record
    if (error && HITS_ALL.includes(error.code)) {
      const message = `it was not started, since task ${name} failed as all would (${error.code}); mend that first`
      await this.stop({ state: 'cancelled', error: { code: 'batch_stopped', message } })
    }
    this.advance()
  }

  /**
   * @param {Run} run
   * @param {Outcome} outcome
   */
  async #end(run, outcome) {
    await run.end(outcome)
    this.#changed()
  }
}

/**
 * @param {unknown} thrown
 * @returns {Outcome}
 */
function failureOf(thrown) {
  const error = errorOf(thrown)
  return error.code === 'closing' ? INTERRUPTED : { state: 'failed', error }
}
