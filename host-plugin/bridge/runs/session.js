/** The runs of one session: keeps their records in step with the tracker, and ends them through their stages. */

/** @import { Verdict } from './hooks.js' */
/** @import { Run } from './run.js' */
/** @import { Outcome } from './tracker.js' */
import { randomUUID } from 'node:crypto'
import { after } from '../timer.js'
import { passStages } from './stages.js'
import { notDelivered } from './store.js'
import { Tracker } from './tracker.js'

/**
 * A message for the worker.
 * @typedef {{ id: string, runId: string, sender: string, text: string, content?: object[], steer?: boolean }} Outgoing
 */

/**
 * @typedef {object} Worker What runs need of their session's agent.
 * @property {string} id The session's.
 * @property {() => boolean} isIdle
 * @property {(message: Outgoing) => void} send
 * @property {(messageId: string) => void} withdraw Takes a message out of the queue.
 * @property {() => Promise<void>} stop Resolves when its turn, sub-agents and jobs have ended.
 * @property {(ids: string[]) => Promise<unknown>} stopJobs
 */

export class SessionRuns {
  /** @type {Tracker<Run>} */
  #tracker = new Tracker()
  /** The passes through stages that are under way. @type {Map<Run, Promise<Verdict | undefined>>} */
  #passes = new Map()
  /** For the runs that only jobs hold up. @type {Map<Run, NodeJS.Timeout>} */
  #jobTimers = new Map()
  /** @type {Promise<unknown>} */
  #settled = Promise.resolve()
  /** The runs for whose stages the turn is kept open. @type {Run[]} */
  #holdingTurn = []
  #reviewDue = false
  #stopping = false
  #listener

  /**
   * @param {Worker} worker
   * @param {{ ended: () => void, reviewed: () => void }} listener
   */
  constructor(worker, listener) {
    this.worker = worker
    this.#listener = listener
  }

  /** Its unfinished runs, in the order of sending. */
  get runs() {
    return [...this.#tracker.runs.values()]
  }

  get idle() {
    return this.#tracker.idle
  }

  /** Whether a sub-agent, job or goal is at work. */
  get hasWork() {
    return this.#tracker.work.size > 0
  }

  /** Whether the session is doing nothing for anyone, and has nothing queued for us. */
  get done() {
    return this.idle && !this.#tracker.runs.size && !this.hasWork
  }

  /** Resolves once each run whose own work is over by now is final, or is back with the worker. */
  get settled() {
    return this.#settled
  }

  /**
   * The runs that a piece of work belongs to; with no id, those of the open turn.
   * @param {string} [workId]
   */
  owners(workId) {
    return this.#tracker.owners(workId)
  }

  /**
   * Tracks a run and hands its message over.
   * @param {Run} run
   * @param {() => Outgoing} prepare The run fails if this throws.
   */
  add(run, prepare) {
    this.#tracker.add(run)
    this.#handOver(run, prepare)
  }

  /**
   * Tells the tracker what the session has done.
   * @param {(tracker: Tracker<Run>) => unknown} apply
   */
  track(apply) {
    this.review()
    apply(this.#tracker)
  }

  /** Takes note of whether the worker has stopped. */
  checkIdle() {
    this.#tracker.idle = this.worker.isIdle()
    this.review()
  }

  /** Brings the records up to date after the present burst of events. */
  review() {
    if (this.#reviewDue) return
    this.#reviewDue = true
    queueMicrotask(() => {
      this.#reviewDue = false
      if (this.#stopping) return
      for (const run of this.runs) if (!this.#passes.has(run)) this.#update(run)
      this.#listener.reviewed()
    })
  }

  /**
   * Resolves when a tool may run for `runs`: earlier runs have had their last look, and these their first.
   * @param {Run[]} runs
   * @param {{ name: string, arguments?: unknown }} call
   */
  async beforeTool(runs, { name, arguments: given }) {
    await this.#settled
    const call = { name, arguments: given, runIds: runs.map(run => run.id) }
    await Promise.all(runs.map(run => run.readyForTools({ ...call, signal: run.signal })))
  }

  /**
   * Takes the runs that would complete with this turn through their stages while it is still open. So the queue waits
   * for them, a stage's message comes before all others, and the person's Stop button still works.
   * @param {Promise<Outcome>} aborted Resolves if the turn is stopped meanwhile.
   */
  async beforeTurnEnds(aborted) {
    if (this.#stopping) return
    const runs = this.#tracker.leaveTurn(run => run.stages.length > 0)
    this.#holdingTurn = runs
    for (const run of runs) this.#update(run)
    const passes = Promise.all(runs.map(run => this.#passes.get(run)))
    const outcome = await Promise.race([aborted, passes.then(() => undefined)])
    this.#holdingTurn = []
    if (outcome && !this.#stopping) for (const run of runs) this.end(run, outcome)
  }

  /**
   * Ends every run that has started, but only once its work has stopped, so that a final state never lies.
   * @param {(run: Run) => Outcome} outcomeOf
   */
  async cancel(outcomeOf) {
    const runs = this.runs.filter(
      run => this.#passes.has(run) || ['running', 'waiting'].includes(this.#tracker.standing(run).state),
    )
    this.#stopping = true
    try {
      // First, because a tool that waits for a stage keeps the worker from stopping.
      for (const run of runs) run.abort()
      await this.worker.stop()
    } finally {
      this.#stopping = false
      for (const run of runs) this.end(run, outcomeOf(run))
      this.review()
    }
    return runs
  }

  /**
   * Stops background jobs and nothing else, and gives their labels.
   * @param {string} [runId] Only that run's.
   */
  async stopJobs(runId) {
    const jobs = this.#tracker.backgroundJobs(runId)
    await this.worker.stopJobs(jobs.map(({ id }) => id))
    return jobs.map(({ label }) => label)
  }

  /**
   * Takes a run out of the tracker at once, and makes it final as soon as its stage has let go and its evidence is in.
   * @param {Run} run
   * @param {Outcome} outcome
   */
  async end(run, outcome) {
    if (!this.#tracker.runs.has(run.id)) return
    this.#tracker.remove(run)
    this.#stopJobTimer(run)
    run.abort()
    const ended = Promise.resolve(this.#passes.get(run)).then(async verdict => {
      await run.end(verdict && 'outcome' in verdict ? verdict.outcome : outcome)
      this.#listener.ended()
    })
    this.#waitFor(ended)
    await ended
  }

  /** @param {Run} run */
  #update(run) {
    const standing = this.#tracker.standing(run)
    if (standing.state !== 'queued' && standing.state !== 'running' && standing.state !== 'waiting') {
      const hasStages = run.stages.length > 0 && ['completed', 'failed'].includes(standing.state)
      return this.#waitFor(hasStages ? this.#pass(run, standing) : this.end(run, standing))
    }
    run.update(standing)
    const work = standing.state === 'waiting' ? standing.work : []
    if (work.length > 0 && work.every(({ kind }) => kind === 'job')) this.#startJobTimer(run)
    else this.#stopJobTimer(run)
  }

  /**
   * One run at a time, since the runs of a session share a folder.
   * @param {Run} run
   * @param {Outcome} outcome
   */
  async #pass(run, outcome) {
    this.#tracker.decide(run, outcome)
    this.#stopJobTimer(run)
    run.update({ state: 'running' })
    const pass = this.#settled.then(() => passStages(run, outcome))
    this.#passes.set(run, pass)
    const verdict = await pass
    this.#passes.delete(run)
    this.review()
    if (verdict && 'outcome' in verdict) await this.end(run, verdict.outcome)
    else if (verdict && !run.signal.aborted) this.#tell(run, verdict.tell)
  }

  /**
   * @param {Run} run
   * @param {string} text
   */
  #tell(run, text) {
    const id = randomUUID()
    const steer = this.#holdingTurn.includes(run)
    this.#tracker.reopen(run, id)
    run.onStop(() => this.worker.withdraw(id))
    this.#handOver(run, () => ({ id, runId: run.id, sender: 'dsh-baton', text, steer }))
  }

  /**
   * The tracker must know of the message by now: an idle worker claims it within the call that sends it.
   * @param {Run} run
   * @param {() => Outgoing} prepare
   */
  #handOver(run, prepare) {
    this.#tracker.idle = false
    try {
      const message = prepare()
      if (message.id === run.id && run.startsAtStage) this.#skipWork(run)
      else this.worker.send(message)
    } catch (error) {
      this.end(run, notDelivered(error))
      this.checkIdle()
    }
    this.review()
  }

  /** @param {Run} run */
  #skipWork(run) {
    this.#tracker.skip(run)
    run.start()
    this.checkIdle()
  }

  /** @param {Run} run */
  #startJobTimer(run) {
    if (this.#jobTimers.has(run)) return
    const leaveJobs = () =>
      this.track(tracker => {
        run.note({ jobs_left: tracker.disown(run).map(({ label }) => label) })
        tracker.decide(run, { state: 'completed' })
      })
    this.#jobTimers.set(run, after(run.jobsMs, leaveJobs))
  }

  /** @param {Run} run */
  #stopJobTimer(run) {
    clearTimeout(this.#jobTimers.get(run))
    this.#jobTimers.delete(run)
  }

  /** @param {Promise<unknown>} ending */
  #waitFor(ending) {
    this.#settled = Promise.all([this.#settled, ending]).then(() => {})
  }
}
