/**
 * Whose work is it? Folds one session's events into the state of each run in it. It knows nothing of Harness or disk.
 *
 * A sub-agent, job or goal belongs to the runs whose turn started it, and so does any message that it sends. A turn
 * belongs to every run whose message it claims. A run is over once a turn of its own has ended and nothing of its own
 * is left. Waiting for the whole session to go quiet instead would give one run another's answer.
 */

/** @typedef {{ state: 'completed' | 'failed' | 'cancelled' | 'interrupted', error?: { code: string, message: string } }} Outcome */

/** @typedef {{ kind: 'subagent' | 'job' | 'goal', label: string }} Work */

/**
 * @typedef {Outcome | { state: 'running' } | { state: 'queued', parked: boolean } |
 *   { state: 'waiting', parked: boolean, work: Work[] }} Standing
 */

/** @type {Outcome} */
const REMOVED = { state: 'cancelled', error: { code: 'removed', message: 'the message was deleted from the queue' } }

/** @template {{ id: string }} Run A run's id is also that of its message. */
export class Tracker {
  /** @type {Map<string, Run>} */
  runs = new Map()
  /** The runs that the open turn belongs to. @type {Set<Run>} */
  turn = new Set()
  /** Whether the agent has stopped, so that only a new message would start it. */
  idle = false
  /** @type {Map<string, Work & { owners: Run[] }>} */
  work = new Map()
  /** The owners of each message in the session's inbox. @type {Map<string, Run[]>} */
  #inbox = new Map()
  /** @type {WeakSet<Run>} */
  #started = new WeakSet()
  /** @type {WeakMap<Run, Outcome>} */
  #outcomes = new WeakMap()

  /** @param {Run} run */
  add(run) {
    this.runs.set(run.id, run)
    this.#inbox.set(run.id, [run])
  }

  /** @param {Run} run */
  remove(run) {
    this.runs.delete(run.id)
    this.turn.delete(run)
  }

  /**
   * The unfinished runs that a piece of work belongs to; with no id, those of the open turn.
   * @param {string} [workId]
   */
  owners(workId) {
    return this.#live(workId === undefined ? [...this.turn] : this.work.get(workId)?.owners)
  }

  /**
   * @param {string} messageId
   * @param {string} [workId] The work that sent it.
   */
  inserted(messageId, workId) {
    const run = this.runs.get(messageId)
    this.#inbox.set(messageId, run ? [run] : workId === undefined ? [] : this.owners(workId))
  }

  /** @param {string} messageId */
  discarded(messageId) {
    this.#inbox.delete(messageId)
  }

  /** @param {string} messageId */
  claimed(messageId) {
    for (const run of this.#live(this.#inbox.get(messageId))) {
      this.#started.add(run)
      this.turn.add(run)
    }
    this.#inbox.delete(messageId)
  }

  /** @param {Outcome} outcome */
  turnEnded(outcome) {
    if (outcome.state !== 'completed') for (const run of this.turn) this.decide(run, outcome)
    this.turn.clear()
  }

  /**
   * @param {string} workId
   * @param {Work} work
   * @param {string} [parentId] The sub-agent that started it, if the session's own agent did not.
   */
  workStarted(workId, work, parentId) {
    if (!this.work.has(workId)) this.work.set(workId, { ...work, owners: this.owners(parentId) })
  }

  /** @param {string} workId */
  workEnded(workId) {
    this.work.delete(workId)
  }

  /**
   * Settles how a run ends, whatever its work does next. The first decision stands.
   * @param {Run} run
   * @param {Outcome} outcome
   */
  decide(run, outcome) {
    if (!this.#outcomes.has(run)) this.#outcomes.set(run, outcome)
  }

  /** @param {Run} run */
  hasStarted(run) {
    return this.#started.has(run)
  }

  /**
   * Where a run stands. Ask between bursts of events only: Harness edits a queued message by discarding it and
   * inserting it again, and ends a job just before it sends the job's notice.
   * @param {Run} run
   * @returns {Standing}
   */
  standing(run) {
    const outcome = this.#outcomes.get(run)
    if (outcome) return outcome
    if (this.turn.has(run)) return { state: 'running' }
    if (!this.#started.has(run)) return this.#inbox.has(run.id) ? { state: 'queued', parked: this.idle } : REMOVED
    const work = [...this.work.values()].filter(({ owners }) => owners.includes(run))
    const notified = [...this.#inbox.values()].some(owners => owners.includes(run))
    if (!work.length && !notified) return { state: 'completed' }
    return { state: 'waiting', parked: this.idle && !work.length, work }
  }

  /** @param {Run[]} [runs] */
  #live(runs = []) {
    return runs.filter(run => this.runs.has(run.id) && !this.#outcomes.has(run))
  }
}
