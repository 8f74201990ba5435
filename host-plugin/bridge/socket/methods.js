/** The socket's methods: one table gives their parameters, which of them need a ticket, and what they do. */

/** @import { Bridge } from '../index.js' */
/** @import { Caller } from './connection.js' */
import { Refusal, closing } from '../errors.js'
import { activity, atWork, listSessions, readSession } from '../harness/history.js'
import { missingServices } from '../harness/services.js'
import { asOnDisk } from '../home.js'
import { send } from '../runs/send.js'
import { status, wait, watch } from '../runs/wait.js'
import { redeem } from './tickets.js'

/**
 * @typedef {object} Method
 * @property {Record<string, string>} params Each one's JSON type, with `!` if it is required.
 * @property {boolean} [ticket]
 * @property {boolean} [always] Served even by a Harness that is leaving or lacks a service.
 * @property {(bridge: Bridge, params: any, caller: Caller) => unknown} call
 */

const SEND_PARAMS = {
  message: 'string!',
  session_id: 'string',
  cwd: 'string',
  workspace_id: 'string',
  mode: 'string',
  title: 'string',
  model: 'string',
  effort: 'string',
  preset: 'string',
  permission: 'string',
  deadline_s: 'number',
  run_id: 'string',
  sender: 'string',
  attended: 'boolean',
  tether: 'boolean',
  max_permission: 'string',
  jobs_s: 'number',
  account: 'boolean',
  binary: 'string',
  if_held: 'boolean',
}

/** @type {Record<string, Method>} */
const METHODS = {
  ping: {
    params: { check: 'boolean', account: 'boolean' },
    always: true,
    call: (bridge, params) => bridge.ping(params),
  },
  workspaces: { params: {}, call: ({ workspaces }) => ({ workspaces: workspaces.list() }) },
  create_workspace: {
    params: { path: 'string!', title: 'string', create_dir: 'boolean' },
    ticket: true,
    call: ({ workspaces }, params) => workspaces.create(params),
  },
  rename_workspace: {
    params: { workspace_id: 'string', path: 'string', title: 'string!' },
    ticket: true,
    call: ({ workspaces }, params) => workspaces.rename(params),
  },
  list_sessions: { params: { cwd: 'string', query: 'string', limit: 'number' }, call: listSessions },
  read_session: { params: { session_id: 'string!', last: 'number' }, call: readSession },
  activity: { params: { session_id: 'string!', if_held: 'boolean' }, call: activity },
  at_work: { params: {}, always: true, call: atWork },
  rename_session: {
    params: { session_id: 'string!', title: 'string!', if_held: 'boolean' },
    ticket: true,
    call: ({ sessions }, params) => sessions.rename(params),
  },
  send: { params: SEND_PARAMS, ticket: true, call: send },
  status: {
    params: { run_id: 'string!', tail: 'number', offset: 'number', reported: 'string' },
    always: true,
    call: status,
  },
  wait: {
    params: { run_id: 'string', run_ids: 'array', until: 'string', timeout_s: 'number' },
    always: true,
    call: wait,
  },
  watch: { params: { run_id: 'string!' }, always: true, call: watch },
  cancel: {
    params: { run_id: 'string', session_id: 'string', if_held: 'boolean' },
    ticket: true,
    always: true,
    call: ({ desk }, params) => desk.cancel(params),
  },
  answer: {
    params: { run_id: 'string!', request_id: 'string', approve: 'boolean', answers: 'array' },
    ticket: true,
    always: true,
    call: ({ desk }, params) => desk.answer(params),
  },
  list_runs: {
    params: { limit: 'number', cwd: 'string' },
    always: true,
    call: async ({ ledger }, { limit = 20, cwd }) => ({
      runs: (await ledger.list(limit, cwd && asOnDisk(cwd))).map(run => ({
        ...run,
        reply: undefined,
        recent: undefined,
      })),
    }),
  },
  stop: {
    params: { force: 'boolean' },
    ticket: true,
    always: true,
    call: (bridge, { force }, caller) => bridge.stop(force, caller),
  },
}

/**
 * @param {Bridge} bridge
 * @param {unknown} name
 * @param {unknown} given
 * @param {Caller} caller
 */
export async function dispatch(bridge, name, given, caller) {
  if (typeof name !== 'string' || !Object.hasOwn(METHODS, name)) {
    throw new Refusal('unknown_method', `there is no method ${name}; use one of ${Object.keys(METHODS).join(', ')}`)
  }
  const method = METHODS[name]
  const params = checked(name, method.ticket ? redeem(bridge.home, name, Object(given)) : given)
  const call = () => method.call(bridge, params, caller)
  try {
    if (method.always) return await call()
    if (!bridge.open) throw closing()
    const missing = missingServices(bridge.harness).join(', ')
    if (missing) throw new Refusal('unavailable', `this Harness lacks ${missing}; run \`dsh-baton doctor\` for the fix`)
    return await bridge.whileBusy(call)
  } catch (error) {
    if (!bridge.closed) throw error
    // Services that are being torn down fail in all sorts of ways, none of them the request's fault. The caller looks
    // again once this Harness has ended its runs and let go.
    await bridge.closed
    throw closing()
  }
}

/**
 * The parameters without their nulls, once they are known to be what the method takes.
 * @param {string} method
 * @param {unknown} params
 */
function checked(method, params) {
  const types = METHODS[method].params
  const given = Object.entries(Object(params)).filter(([, value]) => value !== null)
  for (const [name, value] of given) {
    if (!Object.hasOwn(types, name)) {
      throw new Refusal(
        'usage',
        `${method} has no parameter ${name}; it takes ${Object.keys(types).join(', ') || 'none'}`,
      )
    }
    const type = types[name].replace('!', '')
    if ((Array.isArray(value) ? 'array' : typeof value) !== type || (type === 'number' && value < 0)) {
      throw new Refusal('usage', `give ${name} as a JSON ${type}${type === 'number' ? ' of 0 or more' : ''}`)
    }
  }
  const result = Object.fromEntries(given)
  const absent = Object.keys(types).find(name => types[name].endsWith('!') && !(name in result))
  if (absent) throw new Refusal('usage', `${method} needs the parameter ${absent}`)
  return result
}
