/** What a send may say. `tsc` holds the list to the type, so an option that is missing from either is an error. */

/** @import { ParamsOf } from '../socket/params.js' */

/**
 * @typedef {object} Environment What a run's commands have of their sender's.
 * @property {Record<string, string>} variables
 * @property {number} [umask]
 * @property {number} [nice]
 * @property {boolean} [engine_only] A window keeps its own instead.
 */

/**
 * @typedef {object} SendOptions
 * @property {string} message
 * @property {string} [session_id]
 * @property {string} [cwd]
 * @property {string} [workspace_id]
 * @property {string} [mode]
 * @property {string} [title]
 * @property {string} [model]
 * @property {string} [effort]
 * @property {string} [preset]
 * @property {string} [permission]
 * @property {number} [deadline_s]
 * @property {string} [check] An empty one clears the session's.
 * @property {number} [check_attempts]
 * @property {boolean} [merge]
 * @property {boolean} [resolve] With `merge`: the worker does not get the message, and the run starts at the queue.
 * @property {boolean} [any_branch] With `merge`: even if the checkout is on another branch than at the first send.
 * @property {number} [budget_tokens]
 * @property {Record<string, unknown>} [schema]
 * @property {string[]} [attach] Absolute paths.
 * @property {string} [run_id] The sender's choice, which makes a repeated send harmless.
 * @property {string} [sender]
 * @property {boolean} [attended] Whether somebody will see a request that an engine's run makes.
 * @property {boolean} [tether] Cancel the run if this connection closes first.
 * @property {string} [max_permission]
 * @property {number} [jobs_s]
 * @property {boolean} [account]
 * @property {string} [binary]
 * @property {boolean} [in_worktree] Only makes a plugin that would not wait for the worktree's files refuse the send.
 * @property {Environment} [environment] Held in memory alone.
 * @property {boolean} [if_held] Refuse unless this Harness already has the session.
 */

/** @type {ParamsOf<SendOptions>} */
export const SEND_OPTIONS = {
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
  check: 'string',
  check_attempts: 'number',
  merge: 'boolean',
  resolve: 'boolean',
  any_branch: 'boolean',
  budget_tokens: 'number',
  schema: 'object',
  attach: 'array',
  run_id: 'string',
  sender: 'string',
  attended: 'boolean',
  tether: 'boolean',
  max_permission: 'string',
  jobs_s: 'number',
  account: 'boolean',
  binary: 'string',
  in_worktree: 'boolean',
  environment: 'object',
  if_held: 'boolean',
}
