/**
 * Whose work is it? Folds one session's events into the state of each run in it. It knows nothing of Harness or disk.
 *
 * A sub-agent, job or goal belongs to the runs whose turn started it, and so does any message that it sends. A turn
 * belongs to every run whose message it claims. A run is over once a turn of its own has ended and nothing of its own
 * is left. Waiting for the whole session to go quiet instead would give one run another's answer.
 */

/**
 * @typedef {object} Outcome
 * @property {'completed' | 'failed' | 'cancelled' | 'interrupted'} state
 * @property {{ code: string, message: string }} [error]
 */

/**
 * `call` is the tool call that waits for a job in the foreground.
 * @typedef {{ kind: 'subagent' | 'job' | 'goal', label: string, call?: string }} Work
 */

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
  /** @type {Map<string, Work & { owners: Run[], startedFor: string[] }>} */
  work = new Map()
  /** The owners of each message in the session's inbox. @type {Map<string, Run[]>} */
  #inbox = new Map()
  /** @type {WeakSet<Run>} */
  #started = new WeakSet()
  /** @type {WeakMap<Run, Outcome>} */
  #outcomes = new WeakMap()
  /** The runs whose latest message has not been claimed yet, by the id of that message. @type {Map<string, Run>} */
  #unclaimed = new Map()

  /** @param {Run} run */
  add(run) {
    this.runs.set(run.id, run)
    this.reopen(run, run.id)
  }

  /**
   * Gives a run another message, and takes back the decision on how it ends.
   * @param {Run} run
   * @param {string} messageId
   */
  reopen(run, messageId) {
    this.#outcomes.delete(run)
    this.#unclaimed.set(messageId, run)
    this.#inbox.set(messageId, [run])
  }

  /** @param {Run} run */
  remove(run) {
    this.runs.delete(run.id)
    this.turn.delete(run)
    this.#unclaimed.delete(this.#awaited(run) ?? '')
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
    const run = this.#unclaimed.get(messageId)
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
    this.#unclaimed.delete(messageId)
    this.#inbox.delete(messageId)
  }

  /**
   * Counts a run's message as answered, though it was never sent.
   * @param {Run} run
   */
  skip(run) {
    this.claimed(run.id)
    this.turn.delete(run)
  }

  /**
   * Takes the runs that have nothing left but the open turn out of it, as it is about to end well.
   * @param {(run: Run) => boolean} isWanted
   */
  leaveTurn(isWanted) {
    const leaving = this.owners().filter(run => isWanted(run) && !this.#workOf(run).length && !this.#isNotified(run))
    for (const run of leaving) this.turn.delete(run)
    return leaving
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
    const owners = this.owners(parentId)
    if (!this.work.has(workId)) this.work.set(workId, { ...work, owners, startedFor: owners.map(({ id }) => id) })
  }

  /** @param {string} callId */
  callReturned(callId) {
    for (const work of this.work.values()) if (work.call === callId) work.call = undefined
  }

  /**
   * The jobs in the background that a run has started, even if it is over by now; with no id, all.
   * @param {string} [runId]
   */
  backgroundJobs(runId) {
    const jobs = [...this.work].filter(([, { kind, call }]) => kind === 'job' && !call)
    return jobs.filter(([, job]) => !runId || job.startedFor.includes(runId)).map(([id, { label }]) => ({ id, label }))
  }

  /**
   * @param {string} workId
   * @param {string} label
   */
  workNamed(workId, label) {
    const work = this.work.get(workId)
    if (work) work.label = label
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

  /**
   * Lets a run's work go on without holding it up.
   * @param {Run} run
   * @returns {Work[]} That work.
   */
  disown(run) {
    const work = this.#workOf(run)
    for (const item of work) item.owners = item.owners.filter(owner => owner !== run)
    return work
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
    const awaited = this.#awaited(run)
    if (awaited && !this.#inbox.has(awaited)) return REMOVED
    if (!this.#started.has(run)) return { state: 'queued', parked: this.idle }
    if (awaited && !this.idle) return { state: 'running' }
    const work = this.#workOf(run)
    if (!work.length && !this.#isNotified(run)) return { state: 'completed' }
    return { state: 'waiting', parked: this.idle && !work.length, work }
  }

  /** @param {Run} run */
  #awaited(run) {
    return [...this.#unclaimed].find(([, owner]) => owner === run)?.[0]
  }

  /** @param {Run} run */
  #isNotified(run) {
    return [...this.#inbox.values()].some(owners => owners.includes(run))
  }

  /** @param {Run} run */
  #workOf(run) {
    return [...this.work.values()].filter(({ owners }) => owners.includes(run))
  }

  /** @param {Run[]} [runs] */
  #live(runs = []) {
    return runs.filter(run => this.runs.has(run.id) && !this.#outcomes.has(run))
  }
}
