/** Write access to a folder that holds our home counts as full access, since a task there could write tickets. */

/** @import { Feature } from './types.js' */
import { Refusal } from '../errors.js'
import { permissionOf } from '../harness/policies.js'
import { contains } from '../home.js'

/** @type {Feature} */
export function homeCeiling({ options, harness, agent, cwd, home }) {
  if (options.max_permission !== 'workspace-write' || !contains(cwd, home)) return undefined
  if ((options.permission ?? permissionOf(harness, agent)) === 'read-only') return undefined
  throw new Refusal(
    'permission_ceiling',
    `${cwd} holds dsh-baton's own files, so writing there counts as danger-full-access, which is more than ` +
      'DSH_BATON_MAX_PERMISSION allows; choose a project folder, or the permission read-only',
  )
}
