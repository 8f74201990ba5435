/** From a request to the method that it names. */

/** @import { Caller, Dispatch } from './connection.js' */
import { Refusal, closing } from '../errors.js'
import { checkParams } from './params.js'
import { redeem } from './tickets.js'

/**
 * @typedef {object} Method
 * @property {Record<string, string>} params Each one's JSON type, with `!` if it is required.
 * @property {boolean} [ticket]
 * @property {boolean} [always] Served even by a Harness that is leaving or lacks a service.
 * @property {(params: any, caller: Caller) => unknown} call
 */

/**
 * @typedef {object} Gate
 * @property {(call: () => unknown) => Promise<unknown>} admit Makes the call, or refuses if no new work is taken.
 * @property {Promise<void> | undefined} closed
 */

/**
 * @param {Record<string, Method>} methods
 * @param {string} home
 * @param {Gate} gate
 * @returns {Dispatch}
 */
export const dispatcher = (methods, home, gate) => async (name, given, caller) => {
  if (typeof name !== 'string' || !Object.hasOwn(methods, name)) {
    throw new Refusal('unknown_method', `there is no method ${name}; use one of ${Object.keys(methods).join(', ')}`)
  }
  const method = methods[name]
  const params = checkParams(name, method.params, method.ticket ? redeem(home, name, Object(given)) : given)
  const call = () => method.call(params, caller)
  try {
    return await (method.always ? call() : gate.admit(call))
  } catch (error) {
    if (!gate.closed) throw error
    // Services that are being torn down fail in all sorts of ways, none of them the request's fault. The caller looks
    // again once this Harness has ended its runs and let go.
    await gate.closed
    throw closing()
  }
}

/**
 * The names of each method's parameters, for the card.
 * @param {Record<string, Method>} methods
 */
export const summarize = methods =>
  Object.fromEntries(Object.entries(methods).map(([name, { params }]) => [name, Object.keys(params)]))
