/** `cancel` and `answer`: acting on a run, in whichever Harness has it. */

/** @import { Sessions } from '../harness/sessions.js' */
/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { AnswerParams } from '../runs/requests.js' */
/** @import { Run } from '../runs/run.js' */
/** @import { Outcome } from '../runs/tracker.js' */
/** @import { Harness } from '../harness/types.js' */
import { Refusal } from '../errors.js'
import { queueOf } from '../harness/history.js'
import { stopTree } from '../harness/stop.js'
import { otherHostOf } from '../runs/lookout.js'
import { answerRequest } from '../runs/requests.js'
import { CANCELLED_IN_WINDOW, isFinal } from '../runs/store.js'
import { forward } from '../socket/client.js'

/** @type {Outcome} */
const CANCELLED = { state: 'cancelled' }

export class Control {
  #given

  /**
   * @param {{
   *   harness: Harness, home: string, hostId: string, active: ActiveRuns, sessions: Sessions,
   *   lifetime: { closed: Promise<void> | undefined },
   * }} given
   */
  constructor(given) {
    this.#given = given
  }

  /**
   * @param {{ run_id?: string, session_id?: string, if_held?: boolean, jobs_only?: boolean }} params
   * @param {Outcome} outcome How the named run ends. Others that are stopped with it are simply cancelled.
   * @returns {Promise<object>}
   */
  async cancel({ run_id, session_id, if_held, jobs_only }, outcome = CANCELLED) {
    const { harness, home, active, sessions, lifetime } = this.#given
    if (!run_id === !session_id) throw new Refusal('usage', 'give either run_id or session_id')
    const withdrawn = run_id && !jobs_only && (await this.#withdraw(run_id, outcome))
    const record = run_id ? await active.view(run_id) : undefined
    const elsewhere = record && (await otherHostOf(this.#given, record))
    if (elsewhere) {
      const takesInWindow = elsewhere.methods?.cancel?.includes('in_window')
      const in_window = (outcome === CANCELLED_IN_WINDOW && takesInWindow) || undefined
      return forward(home, elsewhere, 'cancel', { run_id, jobs_only, in_window })
    }

    if (record && !record.session_id) return { run_id, state: record.state, cancelled: withdrawn ? [run_id] : [] }

    const sessionId = record?.session_id ?? String(session_id)
    return sessions.inTurn(sessionId, async () => {
      const agent = await sessions.loaded(sessionId, { mustHold: if_held, mustExist: !record })
      const session = active.session(sessionId)
      const run = session?.runs.find(({ id }) => id === run_id)
      /** @type {Run[]} */
      let stopped = []
      /** @type {string[] | undefined} */
      let jobs_stopped
      if (jobs_only) {
        jobs_stopped = (await session?.stopJobs(run_id)) ?? []
      } else if (session && run && !run.hasStarted) {
        const ended = session.end(run, outcome)
        session.worker.withdraw(run.id)
        stopped = [run]
        await ended
      } else if (agent && (run || !run_id)) {
        if (session) stopped = await session.cancel(each => (each === run ? outcome : CANCELLED))
        else await stopTree(harness, agent)
        await session?.settled
      } else if (run_id) {
        await active.run(run_id)?.final
      }
      await lifetime.closed
      return {
        run_id,
        session_id: sessionId,
        state: run_id && (await active.view(run_id)).state,
        cancelled: stopped.filter(({ record }) => record.state !== 'completed').map(({ id }) => id),
        jobs_stopped,
        queued: agent ? queueOf(agent) : [],
      }
    })
  }

  /**
   * Starts no more of a batch's tasks, and cancels those at work.
   * @param {string} batchId
   * @param {Outcome} outcome
   */
  async cancelBatch(batchId, outcome = CANCELLED) {
    const batch = this.#given.active.batch(batchId)
    const unfinished = batch?.runs.filter(run => !isFinal(run.record)) ?? []
    await batch?.stop(outcome)
    const atWork = unfinished.filter(run => !isFinal(run.record))
    await Promise.all(atWork.map(run => this.cancel({ run_id: run.id }, outcome)))
    const cancelled = unfinished.filter(({ record }) => record.state === 'cancelled')
    return { batch_id: batchId, cancelled: cancelled.map(({ id }) => id) }
  }

  /** @param {AnswerParams} params */
  async answer(params) {
    const { home, active } = this.#given
    const elsewhere = await otherHostOf(this.#given, await active.view(params.run_id))
    if (elsewhere) return forward(home, elsewhere, 'answer', params)
    answerRequest(active.run(params.run_id)?.request, params)
    // The review that the answer caused comes first.
    await Promise.resolve()
    return active.view(params.run_id)
  }

  /**
   * Ends a run that awaits its turn in a batch, and says whether it was one.
   * @param {string} runId
   * @param {Outcome} outcome
   */
  async #withdraw(runId, outcome) {
    const { active } = this.#given
    const run = active.run(runId)
    return run?.record.batch_id ? active.batch(run.record.batch_id)?.withdraw(run, outcome) : false
  }
}
