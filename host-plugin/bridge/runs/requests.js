/** Approvals and questions, from the moment that a run is held up until somebody answers. */

/** @import { Request } from '../../types.js' */
/** @import { SessionRuns } from './session.js' */
import { randomUUID } from 'node:crypto'
import { Refusal } from '../errors.js'

/** How long an engine, which has no card for a person to come across, keeps a request open. */
const ENGINE_LIMIT_MS = 30 * 60 * 1000

/** @typedef {{ approve: boolean, answers?: string[], unattended?: boolean }} Answer `unattended`: nobody gave it. */

/** @typedef {{ shown: Request, settle: (answer: Answer) => void }} OpenRequest */

/** @typedef {Request extends infer Kind ? (Kind extends Request ? Omit<Kind, 'id'> : never) : never} Ask */

/** @typedef {{ run_id: string, request_id?: string, approve?: boolean, answers?: string[] }} AnswerParams */

/**
 * Shows a request on the runs of the open turn, until it is answered or `closed` says that it no longer stands.
 * @param {SessionRuns} session
 * @param {Ask} ask
 * @param {AbortSignal} closed
 * @returns {Promise<Answer>}
 */
export function openRequest(session, ask, closed) {
  const runs = session.owners()
  const nobody = { approve: false, unattended: true }
  if (!runs.some(run => run.attended)) return Promise.resolve(nobody)
  if (closed.aborted) return Promise.resolve({ approve: false })
  /** @type {PromiseWithResolvers<Answer>} */
  const { promise, resolve } = Promise.withResolvers()
  const timer = runs[0].record.backend === 'headless' ? setTimeout(() => settle(nobody), ENGINE_LIMIT_MS) : undefined
  const request = { shown: { id: randomUUID().slice(0, 8), ...ask }, settle }
  /** @param {Answer} answer */
  function settle(answer) {
    clearTimeout(timer)
    for (const release of releases) release()
    session.review()
    resolve(answer)
  }
  const releases = runs.map(run => run.hold(request))
  closed.addEventListener('abort', () => settle({ approve: false }), { once: true })
  session.review()
  return promise
}

/**
 * Settles a run's open request with a caller's answer.
 * @param {OpenRequest | undefined} request
 * @param {AnswerParams} params
 */
export function answerRequest(request, { run_id, request_id, approve, answers }) {
  if (!request || (request_id && request_id !== request.shown.id)) {
    throw new Refusal(
      'no_request',
      `${run_id} has no such request open; someone may have answered it, so check its status`,
    )
  }
  const { shown, settle } = request
  if (shown.kind === 'approval') {
    if (approve === undefined || answers) throw new Refusal('usage', 'this request is an approval; approve or deny it')
    return settle({ approve })
  }
  if (approve === false) return settle({ approve })
  const count = shown.questions.length
  if (answers?.length !== count || answers.some(answer => typeof answer !== 'string' || !answer.trim())) {
    throw new Refusal('usage', `this request has ${count} question(s); give one answer for each, in order, or deny it`)
  }
  settle({ approve: true, answers })
}
