/** Every unfinished run in this Harness, by id and by session. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Start } from './batch.js' */
/** @import { Run } from './run.js' */
/** @import { Outgoing, Worker } from './session.js' */
/** @import { RunStore } from './store.js' */
import { Batch } from './batch.js'
import { SessionRuns } from './session.js'
import { INTERRUPTED, isFinal } from './store.js'

export class ActiveRuns {
  /** Unfinished runs, and final ones whose record could not be written. @type {Map<string, Run>} */
  #runs = new Map()
  /** @type {Map<string, SessionRuns>} */
  #sessions = new Map()
  /** Those with a run that is not final, by id. @type {Map<string, Batch>} */
  #batches = new Map()
  #store
  #listener

  /**
   * @param {RunStore} store
   * @param {{ changed: () => void, sessionDone: (sessionId: string) => void }} listener
   */
  constructor(store, listener) {
    this.#store = store
    this.#listener = listener
  }

  get unfinished() {
    return [...this.#runs.values()].filter(run => !isFinal(run.record))
  }

  /** Whether anything is under way. Parked runs, and jobs that a run has left behind, do not count. */
  get busy() {
    return this.unfinished.some(run => !run.record.parked) || [...this.#sessions.values()].some(({ idle }) => !idle)
  }

  /** How many tasks of batches await their turn. */
  get waiting() {
    return [...this.#batches.values()].reduce((count, batch) => count + batch.waiting, 0)
  }

  /** @param {string} batchId */
  batch(batchId) {
    return this.#batches.get(batchId)
  }

  /** @param {string} runId */
  run(runId) {
    return this.#runs.get(runId)
  }

  /**
   * A session's runs, for as long as it has work of ours.
   * @param {string} sessionId
   */
  session(sessionId) {
    return this.#sessions.get(sessionId)
  }

  /**
   * A run as it is now, whichever Harness has it.
   * @param {string} runId
   * @returns {Promise<RunRecord>}
   */
  async view(runId) {
    return this.#runs.get(runId)?.view() ?? this.#store.read(runId)
  }

  /**
   * Tracks a run and hands its message over.
   * @param {Worker} worker
   * @param {Run} run
   * @param {() => Outgoing} prepare The run fails if this throws.
   */
  add(worker, run, prepare) {
    const session = this.#sessions.get(worker.id) ?? this.#open(worker)
    this.#runs.set(run.id, run)
    session.add(run, prepare)
  }

  /**
   * Tracks runs that have no session yet, and starts the first of them.
   * @param {string} batchId
   * @param {Map<Run, Start>} tasks
   * @param {number} maxParallel
   */
  addBatch(batchId, tasks, maxParallel) {
    const batch = new Batch(tasks, maxParallel, () => this.#listener.changed())
    for (const run of batch.runs) this.#runs.set(run.id, run)
    this.#batches.set(batchId, batch)
    Promise.all(batch.runs.map(run => run.final)).then(() => this.#batches.delete(batchId))
    batch.advance()
  }

  /** Tries again to write the records that lag, and forgets the final runs that are safe on disk. */
  tidy() {
    for (const run of this.#runs.values()) {
      if (!run.saved) run.save()
      if (run.saved && isFinal(run.record)) this.#runs.delete(run.id)
    }
  }

  /**
   * Ends a session's runs because its worker is going away.
   * @param {SessionRuns} session
   */
  interrupt(session) {
    for (const run of session.runs) session.end(run, INTERRUPTED)
    this.#sessions.delete(session.worker.id)
    return session.settled
  }

  async interruptAll() {
    const batches = [...this.#batches.values()].map(batch => batch.stop(INTERRUPTED))
    const sessions = [...this.#sessions.values()].map(session => this.interrupt(session))
    await Promise.all([...batches, ...sessions])
    this.tidy()
  }

  /** @param {Worker} worker */
  #open(worker) {
    /** @type {SessionRuns} */
    const session = new SessionRuns(worker, {
      ended: () => this.#listener.changed(),
      reviewed: () => {
        // After the replies have left, so that letting go of the session does not delay them.
        if (session.done) session.settled.then(() => setImmediate(() => this.#close(session)))
        this.#listener.changed()
      },
    })
    this.#sessions.set(worker.id, session)
    return session
  }

  /** @param {SessionRuns} session */
  #close(session) {
    const { id } = session.worker
    if (!session.done || this.#sessions.get(id) !== session) return
    this.#sessions.delete(id)
    this.#listener.sessionDone(id)
    this.#listener.changed()
  }
}
