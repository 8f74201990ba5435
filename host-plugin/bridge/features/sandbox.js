/** Fails a run whose commands could not run because the sandbox does not start, whatever its worker has replied. */

/** @import { Feature } from './types.js' */
import { Refusal, messageOf } from '../errors.js'
import { trySandbox } from '../harness/shell.js'

/** @type {Feature} */
export function requireSandbox({ harness, home }) {
  return run => ({
    async stage({ state }) {
      const { total, anySucceeded } = run.commands
      if (state !== 'completed' || !total || anySucceeded || run.record.permission === 'danger-full-access') return
      // Harness takes some output of ordinary commands for a fault of its sandbox, so only a trial can tell.
      await trySandbox(harness, home).catch(error => {
        const cause = messageOf(error)
        throw new Refusal('sandbox_unavailable', `no command could run, as Harness's sandbox does not start: ${cause}`)
      })
    },
  })
}
