/** Approvals and questions, from the moment that a run is held up until somebody answers. */

/** @import { Request } from '../../types.js' */
/** @import { Desk } from './desk.js' */
/** @import { Lane } from './lane.js' */
import { randomUUID } from 'node:crypto'
import { Refusal } from '../errors.js'

/** How long an engine, which has no card for a person to come across, keeps a request open. */
const ENGINE_PATIENCE_MS = 30 * 60 * 1000

/** @typedef {{ approve: boolean, answers?: string[], unattended?: boolean }} Answer `unattended`: nobody gave it. */

/** @typedef {{ shown: Request, settle: (answer: Answer) => void }} OpenRequest */

/** @typedef {Request extends infer Kind ? (Kind extends Request ? Omit<Kind, 'id'> : never) : never} Ask */

/**
 * Shows a request on the runs of the open turn, until it is answered or `closed` says that it no longer stands.
 * @param {Lane} lane
 * @param {Ask} ask
 * @param {AbortSignal} closed
 * @returns {Promise<Answer>}
 */
export function openRequest(lane, ask, closed) {
  const runs = lane.tracker.owners()
  const nobody = { approve: false, unattended: true }
  if (!runs.some(run => run.terms.attended)) return Promise.resolve(nobody)
  /** @type {PromiseWithResolvers<Answer>} */
  const { promise, resolve } = Promise.withResolvers()
  const timer = runs[0].record.backend === 'headless' ? setTimeout(() => settle(nobody), ENGINE_PATIENCE_MS) : undefined
  const request = { shown: { id: randomUUID().slice(0, 8), ...ask }, settle }
  /** @param {Answer} answer */
  function settle(answer) {
    clearTimeout(timer)
    for (const run of runs) run.requests = run.requests.filter(open => open !== request)
    lane.review()
    resolve(answer)
  }
  for (const run of runs) run.requests.push(request)
  closed.addEventListener('abort', () => settle({ approve: false }), { once: true })
  lane.review()
  return promise
}

/**
 * Settles a run's open request with a caller's answer.
 * @param {OpenRequest | undefined} request
 * @param {Parameters<Desk['answer']>[0]} params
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
