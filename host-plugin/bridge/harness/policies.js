/** What a session may do: its permission and its agent preset. */

/** @import { Agent, Harness } from './types.js' */
import { Refusal, messageOf } from '../errors.js'
import { providePreset } from './deferred.js'
import { presetOf } from './releases.js'
import { trySandbox } from './shell.js'
import { liveJobs } from './stop.js'

/** From least to most. Each is a sandbox mode, and the name of the permission preset that sets it. */
const PERMISSIONS = ['read-only', 'workspace-write', 'danger-full-access']

/**
 * The sandbox mode in force, whatever the user has named its preset.
 * @param {Harness} harness
 * @param {Agent} [agent] None for a new session.
 */
export function permissionOf({ sandboxPolicy, permissionPresets }, agent) {
  if (agent) return sandboxPolicy.resolve({ session: agent.session }).mode
  return permissionPresets.resolve(permissionPresets.defaultPreset).sandbox
}

/**
 * @param {Harness} harness
 * @param {Agent} agent
 * @param {string} permission
 */
export function setPermission(harness, agent, permission) {
  harness.permissionPresets.set(agent.session, permission)
  if (permissionOf(harness, agent) !== permission) {
    throw new Error(`Harness's permission preset ${permission} has been redefined with another sandbox; restore it`)
  }
}

/**
 * Whether Harness can run a shell command in its sandbox.
 * @param {Harness} harness
 * @param {string} workspaceRoot Any folder.
 */
export async function probeSandbox(harness, workspaceRoot) {
  if (!harness.sandbox) return undefined
  try {
    const { enforcement } = await harness.sandbox.confine(['true'], { mode: 'read-only', workspaceRoot })
    await trySandbox(harness, workspaceRoot)
    return { enforcement }
  } catch (error) {
    return { error: messageOf(error) }
  }
}

/**
 * The permission that the session has to switch to, if any.
 * @param {Harness} harness
 * @param {{ permission?: string, max_permission?: string }} wish
 * @param {Agent | undefined} agent
 * @param {boolean} hasRuns Whether earlier runs, which were sent under the present permission, are unfinished.
 */
export function choosePermission(
  harness,
  { permission, max_permission: ceiling = 'danger-full-access' },
  agent,
  hasRuns,
) {
  const unknown = [permission, ceiling].find(name => name !== undefined && !PERMISSIONS.includes(name))
  if (unknown !== undefined)
    throw new Refusal('usage', `there is no permission ${unknown}; use one of ${PERMISSIONS.join(', ')}`)
  /** @param {string} name */
  const exceeds = name => !PERMISSIONS.slice(0, PERMISSIONS.indexOf(ceiling) + 1).includes(name)
  const limit =
    `more than DSH_BATON_MAX_PERMISSION allows (${ceiling}); only the user can raise that, in the server's settings`
  const current = permissionOf(harness, agent)
  if (permission && exceeds(permission)) throw new Refusal('permission_ceiling', `${permission} is ${limit}`)
  if (agent && exceeds(current))
    throw new Refusal('permission_ceiling', `${agent.id} has ${current}, which is ${limit}`)

  const wanted = permission ?? (exceeds(current) ? ceiling : current)
  if (wanted === current) return undefined
  if (agent && (hasRuns || agent.status === 'running' || liveJobs(harness, agent.id).length)) {
    throw new Refusal(
      'busy',
      `${agent.id} is still working with ${current}; wait for it or cancel it, then change the permission`,
    )
  }
  return wanted
}

/**
 * @param {Harness} harness
 * @param {string | undefined} preset
 * @param {Agent} [agent] None for a new session.
 */
export async function checkPreset(harness, preset, agent) {
  if (preset === undefined) return
  await providePreset(harness, preset)
  const known = (await harness.agentPresets.list()).map(({ id }) => id)
  if (!known.includes(preset))
    throw new Refusal('unknown_preset', `there is no preset ${preset}; use one of ${known.join(', ')}`)
  const current = agent ? presetOf(harness, agent.session) : preset
  if (current !== preset)
    throw new Refusal('usage', `a session keeps its preset (${current}); start a new one to use ${preset}`)
}
