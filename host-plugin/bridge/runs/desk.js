/** Every unfinished run in this Harness, by session, and what a caller can do to one. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Agent } from '../harness/types.js' */
/** @import { Bridge } from '../index.js' */
/** @import { Run } from './run.js' */
/** @import { Outcome } from './tracker.js' */
import { Refusal } from '../errors.js'
import { queueOf } from '../harness/history.js'
import { stopTree } from '../harness/stop.js'
import { forward, liveCard } from '../socket/cards.js'
import { Lane } from './lane.js'
import { INTERRUPTED, isFinal } from './ledger.js'
import { answerRequest } from './requests.js'

export class Desk {
  /** Unfinished runs, and final ones whose record could not be written. @type {Map<string, Run>} */
  runs = new Map()
  /** By session id. @type {Map<string, Lane>} */
  lanes = new Map()
  /** Sends that have been accepted and have no run yet, by run id. @type {Map<string, Promise<Run>>} */
  arriving = new Map()

  /** @param {Bridge} bridge */
  constructor(bridge) {
    this.bridge = bridge
  }

  get unfinished() {
    return [...this.runs.values()].filter(run => !isFinal(run.record))
  }

  /** Whether anything is under way. Parked runs, and jobs that a run has left behind, do not count. */
  get busy() {
    return this.unfinished.some(run => !run.record.parked) || [...this.lanes.values()].some(lane => !lane.tracker.idle)
  }

  /**
   * Starts tracking a run. Call it before handing the message over: an idle agent claims it within that call.
   * @param {Agent} agent
   * @param {Run} run
   */
  add(agent, run) {
    const lane = this.lanes.get(agent.id) ?? this.#openLane(agent)
    this.runs.set(run.id, run)
    lane.tracker.idle = false
    lane.tracker.add(run)
    return lane
  }

  /** Tries again to write the records that lag, and forgets the final runs that are safe on disk. */
  tidy() {
    for (const run of this.runs.values()) {
      if (!run.saved) run.save()
      if (run.saved && isFinal(run.record)) this.runs.delete(run.id)
    }
  }

  /**
   * A run as it is now, whichever Harness has it.
   * @param {string} runId
   * @returns {Promise<RunRecord>}
   */
  async view(runId) {
    return this.runs.get(runId)?.view() ?? this.bridge.ledger.read(runId)
  }

  /**
   * @param {{ run_id?: string, session_id?: string, if_held?: boolean }} params
   * @param {Outcome['error']} [error] Why, if the caller did not simply ask.
   * @returns {Promise<object>}
   */
  async cancel({ run_id, session_id, if_held }, error) {
    if (!run_id === !session_id) throw new Refusal('usage', 'give either run_id or session_id')
    const record = run_id ? await this.view(run_id) : undefined
    const elsewhere = record && (await this.#otherHost(record))
    if (elsewhere) return forward(this.bridge.home, elsewhere, 'cancel', { run_id })

    const sessionId = record?.session_id ?? String(session_id)
    return this.bridge.sessions.inTurn(sessionId, async () => {
      const agent = await this.bridge.sessions.loaded(sessionId, { mustHold: if_held, mustExist: !record })
      const lane = this.lanes.get(sessionId)
      const run = run_id ? lane?.tracker.runs.get(run_id) : undefined
      /** @type {(ended: Run) => Outcome} */
      const outcomeOf = ended => ({ state: 'cancelled', error: ended === run ? error : undefined })
      /** @type {Run[]} */
      let cancelled = []
      if (lane && run && !lane.tracker.hasStarted(run)) {
        lane.end(run, outcomeOf(run))
        lane.agent.inbox.remove(run.id)
        cancelled = [run]
      } else if (agent && (run || !run_id)) {
        const stop = () => stopTree(this.bridge.harness, agent)
        if (lane) cancelled = await lane.cancel(stop, outcomeOf)
        else await stop()
      }
      await Promise.all([lane?.ending, this.bridge.closed])
      return {
        run_id,
        session_id: sessionId,
        state: run_id && (await this.view(run_id)).state,
        cancelled: cancelled.map(({ id }) => id),
        queued: agent ? queueOf(agent) : [],
      }
    })
  }

  /** @param {{ run_id: string, request_id?: string, approve?: boolean, answers?: string[] }} params */
  async answer(params) {
    const elsewhere = await this.#otherHost(await this.view(params.run_id))
    if (elsewhere) return forward(this.bridge.home, elsewhere, 'answer', params)
    answerRequest(this.runs.get(params.run_id)?.requests[0], params)
    // The review that the answer caused comes first.
    await Promise.resolve()
    return this.view(params.run_id)
  }

  /**
   * Ends a session's runs because its agent is going away.
   * @param {Lane} lane
   */
  interrupt(lane) {
    for (const run of lane.tracker.runs.values()) lane.end(run, INTERRUPTED)
    this.lanes.delete(lane.agent.id)
    return lane.ending
  }

  /**
   * The other Harness that is still tracking this run, if there is one.
   * @param {RunRecord} record
   */
  async #otherHost(record) {
    return isFinal(record) || record.host === this.bridge.id ? undefined : liveCard(this.bridge.home, record.host)
  }

  /** @param {Agent} agent */
  #openLane(agent) {
    /** @type {Lane} */
    const lane = new Lane(agent, {
      ended: () => this.bridge.reconsider(),
      reviewed: () => {
        // After the replies have left, so that letting go of the session does not delay them.
        if (lane.done) lane.ending.then(() => setImmediate(() => this.#closeLane(lane)))
        this.bridge.reconsider()
      },
    })
    this.lanes.set(agent.id, lane)
    return lane
  }

  /** @param {Lane} lane */
  #closeLane(lane) {
    if (!lane.done || this.lanes.get(lane.agent.id) !== lane) return
    this.lanes.delete(lane.agent.id)
    this.bridge.sessions.releaseIfUnused(lane.agent.id)
    this.bridge.reconsider()
  }
}
