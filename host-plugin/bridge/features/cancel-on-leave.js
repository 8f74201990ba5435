/** Cancels a run whose sender hangs up, as a killed `run` does. On the wire the option is `tether`. */

/** @import { Feature } from './types.js' */

/** @type {Feature} */
export function cancelOnLeave({ options, caller, stop }) {
  if (!options.tether) return undefined
  const error = { code: 'sender_left', message: 'the command that sent it was stopped' }
  return () => caller.onLeave(() => stop({ state: 'cancelled', error }))
}
