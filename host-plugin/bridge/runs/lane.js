/** One session while it has work of ours: keeps its runs' records in step with the tracker, and ends them. */

/** @import { Agent } from '../harness/types.js' */
/** @import { Run } from './run.js' */
/** @import { Outcome } from './tracker.js' */
import { Tracker } from './tracker.js'

export class Lane {
  /** @type {Tracker<Run>} */
  tracker = new Tracker()
  /** Resolves once the runs that have left the tracker are final. @type {Promise<unknown>} */
  ending = Promise.resolve()
  #reviewDue = false
  #stopping = false

  /**
   * @param {Agent} agent
   * @param {{ ended: () => void, reviewed: () => void }} hooks
   */
  constructor(agent, hooks) {
    this.agent = agent
    this.hooks = hooks
  }

  /** Whether the session is doing nothing for anyone, and has nothing queued for us. */
  get done() {
    return this.tracker.idle && !this.tracker.runs.size && !this.tracker.work.size
  }

  /** Brings the records up to date after the present burst of events. */
  review() {
    if (this.#reviewDue) return
    this.#reviewDue = true
    queueMicrotask(() => {
      this.#reviewDue = false
      if (this.#stopping) return
      for (const run of this.tracker.runs.values()) this.#settle(run)
      this.hooks.reviewed()
    })
  }

  /**
   * Resolves when a tool may run for `runs`: earlier runs have had their last look at the folder, and these their first.
   * @param {Run[]} runs
   */
  async beforeTool(runs) {
    await this.ending
    await Promise.all(runs.map(run => run.terms.evidence.begin()))
  }

  /**
   * Ends every run that has started, but only once `stop` has ended its work, so that a final state never lies.
   * @param {() => Promise<void>} stop
   * @param {(run: Run) => Outcome} outcomeOf
   */
  async cancel(stop, outcomeOf) {
    const { tracker } = this
    const unfinished = ['running', 'waiting']
    const runs = [...tracker.runs.values()].filter(run => unfinished.includes(tracker.standing(run).state))
    this.#stopping = true
    try {
      await stop()
    } finally {
      this.#stopping = false
      for (const run of runs) this.end(run, outcomeOf(run))
      this.review()
    }
    return runs
  }

  /**
   * Takes a run out of the tracker at once, and makes it final as soon as its evidence is in.
   * @param {Run} run
   * @param {Outcome} outcome
   * @param {string[]} [jobsLeft]
   */
  end(run, outcome, jobsLeft) {
    if (!this.tracker.runs.has(run.id)) return
    this.tracker.remove(run)
    const changes = this.tracker.hasStarted(run) ? run.terms.evidence.collect() : undefined
    const ended = Promise.resolve(changes).then(changes => {
      run.end(outcome, { changes, jobs_left: jobsLeft })
      this.hooks.ended()
    })
    this.ending = Promise.all([this.ending, ended]).then(() => {})
  }

  /** @param {Run} run */
  #settle(run) {
    const standing = this.tracker.standing(run)
    if (standing.state !== 'queued' && standing.state !== 'running' && standing.state !== 'waiting') {
      return this.end(run, standing)
    }
    run.update(standing)
    const work = standing.state === 'waiting' ? standing.work : []
    const onlyJobs = work.length > 0 && work.every(({ kind }) => kind === 'job')
    run.setTimer('jobs', onlyJobs ? run.terms.jobsMs : undefined, () => {
      const left = [...this.tracker.work.values()].filter(({ owners }) => owners.includes(run))
      this.end(run, { state: 'completed' }, left.map(({ label }) => label))
      this.review()
    })
  }
}
