/** Reaching Harness's services. Only the files in this folder call them. */

/** @import { Compare } from '../runs/edits.js' */
/** @import { Context, Harness, Services } from './types.js' */

/** @type {(keyof Services)[]} */
const REQUIRED = [
  'sessionController',
  'agents',
  'sessions',
  'sessionQuery',
  'sessionPersistence',
  'sessionProjections',
  'sessionTitle',
  'workspaceRegistry',
  'agentPresets',
  'agentDefaultModel',
  'llm',
  'permissionPresets',
  'sandboxPolicy',
  'subagents',
  'jobs',
]

const INTERNAL = /** @type {const} */ ([
  'composeAgent',
  'presetForObservation',
  'presetForSession',
  'selectionFor',
  'selectForNextRequest',
])

/**
 * Looks each service up when it is used, since Harness may reload one at any time.
 * @param {Context} ctx
 */
export const reach = ({ root }) =>
  /** @type {Harness} */ (new Proxy({}, { get: (_, name) => (name === 'root' ? root : root.get(String(name))) }))

/**
 * What the bridge needs and this Harness does not have.
 * @param {Harness} harness
 * @returns {string[]}
 */
export function missingServices(harness) {
  const missing = REQUIRED.filter(name => !harness[name])
  if (missing.length) return missing
  const { agents } = harness.sessionController
  return INTERNAL.filter(name => !agents?.[name]).map(name => `sessionController.agents.${name}`)
}

/**
 * The line comparison that Harness's own file tools use.
 * @param {Harness} harness
 * @returns {Promise<Compare>}
 */
export async function loadCompare(harness) {
  const { structuredPatch } = await harness.loader.import('diff')
  return (before, after) => structuredPatch('', '', before, after, '', '', { context: 3, timeout: 2000 })?.hunks
}
