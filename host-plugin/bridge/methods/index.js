/** The socket's methods: one table gives their parameters, which of them need a ticket, and what they do. */

/** @import { History } from '../harness/history.js' */
/** @import { Sessions } from '../harness/sessions.js' */
/** @import { Harness } from '../harness/types.js' */
/** @import { Workspaces } from '../harness/workspaces.js' */
/** @import { Lookout } from '../runs/lookout.js' */
/** @import { RunStore } from '../runs/store.js' */
/** @import { Caller } from '../socket/connection.js' */
/** @import { Method } from '../socket/dispatch.js' */
/** @import { Control } from './control.js' */
/** @import { Sender } from './send.js' */
import { SEND_OPTIONS } from '../runs/options.js'
import { CANCELLED_IN_WINDOW } from '../runs/store.js'
import { BATCH_PARAMS } from './batch.js'
import { listRuns } from './list.js'
import { ping } from './ping.js'
import { status, wait, watch } from './wait.js'

/**
 * @param {{
 *   harness: Harness, home: string, isEngine: boolean, store: RunStore, lookout: Lookout, sessions: Sessions,
 *   workspaces: Workspaces, history: History, control: Control, sender: Sender, sendBatch: Method['call'],
 *   lifetime: { stop(force: boolean | undefined, caller: Caller): unknown },
 * }} given
 * @returns {Record<string, Method>}
 */
export const methodTable = ({
  harness, home, isEngine, store, lookout, sessions, workspaces, history, control, sender, sendBatch, lifetime,
}) => ({
  ping: {
    params: { check: 'boolean', account: 'boolean' },
    always: true,
    call: params => ping({ harness, home, isEngine }, params),
  },
  workspaces: { params: {}, call: () => ({ workspaces: workspaces.list() }) },
  create_workspace: {
    params: { path: 'string!', title: 'string', create_dir: 'boolean' },
    ticket: true,
    call: params => workspaces.create(params),
  },
  rename_workspace: {
    params: { workspace_id: 'string', path: 'string', title: 'string!' },
    ticket: true,
    call: params => workspaces.rename(params),
  },
  list_sessions: {
    params: { cwd: 'string', query: 'string', limit: 'number' },
    call: params => history.listSessions(params),
  },
  read_session: { params: { session_id: 'string!', last: 'number' }, call: params => history.readSession(params) },
  activity: { params: { session_id: 'string!', if_held: 'boolean' }, call: params => history.activity(params) },
  at_work: { params: {}, always: true, call: () => history.atWork() },
  rename_session: {
    params: { session_id: 'string!', title: 'string!', if_held: 'boolean' },
    ticket: true,
    call: params => sessions.rename(params),
  },
  send: { params: SEND_OPTIONS, ticket: true, call: (params, caller) => sender.send(params, caller) },
  send_batch: {
    params: BATCH_PARAMS,
    ticket: true,
    call: sendBatch,
  },
  cancel_batch: {
    params: { batch_id: 'string!' },
    ticket: true,
    always: true,
    call: ({ batch_id }) => control.cancelBatch(batch_id),
  },
  status: {
    params: { run_id: 'string!', tail: 'number', offset: 'number', reported: 'string' },
    always: true,
    call: params => status({ home, lookout }, params),
  },
  wait: {
    params: { run_id: 'string', run_ids: 'array', until: 'string', timeout_s: 'number' },
    always: true,
    call: params => wait({ home, lookout }, params),
  },
  watch: { params: { run_id: 'string!' }, always: true, call: (params, caller) => watch(lookout, params, caller) },
  cancel: {
    params: { run_id: 'string', session_id: 'string', if_held: 'boolean', jobs_only: 'boolean', in_window: 'boolean' },
    ticket: true,
    always: true,
    call: params => control.cancel(params, params.in_window ? CANCELLED_IN_WINDOW : undefined),
  },
  answer: {
    params: { run_id: 'string!', request_id: 'string', approve: 'boolean', answers: 'array' },
    ticket: true,
    always: true,
    call: params => control.answer(params),
  },
  list_runs: {
    params: { limit: 'number', cwd: 'string', open: 'boolean', since: 'string', state: 'string' },
    always: true,
    call: params => listRuns({ home, store, lookout }, params),
  },
  stop: {
    params: { force: 'boolean' },
    ticket: true,
    always: true,
    call: ({ force }, caller) => lifetime.stop(force, caller),
  },
})
