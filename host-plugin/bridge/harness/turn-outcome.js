/** How a run ends, from the reason that Harness gives for the end of its turn. */

/** @import { Outcome } from '../runs/tracker.js' */
import { CANCELLED_IN_WINDOW, INTERRUPTED } from '../runs/store.js'

/**
 * @param {{ kind: string, reason?: { kind: string }, error?: { code?: string, message?: string } }} reason The turn's.
 * @param {boolean} [isArchived]
 * @returns {Outcome}
 */
export function outcomeOf({ kind, reason, error }, isArchived) {
  /** @type {(code: string, message: string) => Outcome} */
  const failed = (code, message) => ({ state: 'failed', error: { code, message } })
  switch (kind) {
    case 'completed':
      return { state: 'completed' }
    case 'interrupted':
      return INTERRUPTED
    case 'aborted':
      if (reason?.kind === 'user') return CANCELLED_IN_WINDOW
      if (reason?.kind === 'disposed') return INTERRUPTED
      return failed(
        'aborted',
        `Harness stopped the turn (${JSON.stringify(reason)}); check that you are still signed in`,
      )
    case 'blocked':
      if (isArchived) return failed('blocked', 'the session has been archived; restore it in Harness, and send again')
      return failed('blocked', 'a hook or plugin in Harness refused to let the turn go on; check your hooks')
    case 'max-tokens':
      return failed('max_tokens', "the reply was cut off at the model's output limit; ask the session to continue")
    default:
      return failed(error?.code ?? kind, error?.message ?? `the turn ended with ${kind}`)
  }
}
