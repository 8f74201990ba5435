/** `ping`: who this is, and what `doctor` wants to know. */

/** @import { Harness } from '../harness/types.js' */
import { messageOf } from '../errors.js'
import { chooseProvider } from '../harness/models.js'
import { permissionOf, probeSandbox } from '../harness/policies.js'
import { missingServices } from '../harness/services.js'
import { MANIFEST } from '../manifest.js'
import { PROTOCOL } from '../socket/cards.js'

/**
 * @param {{ harness: Harness, home: string, isEngine: boolean }} given
 * @param {{ check?: boolean, account?: boolean }} params
 */
export async function ping({ harness, home, isEngine }, { check, account }) {
  const identity = { name: MANIFEST.name, version: MANIFEST.version, protocol: PROTOCOL, pid: process.pid }
  if (!check) return identity
  const missing = missingServices(harness)
  const credentials = await chooseProvider(harness, isEngine ? account : undefined).then(
    provider => ({ provider }),
    error => ({ error: messageOf(error) }),
  )
  const sandbox = await probeSandbox(harness, home)
  const unconfined = !missing.length && permissionOf(harness) === 'danger-full-access'
  return { ...identity, missing, credentials, sandbox, unconfined }
}
