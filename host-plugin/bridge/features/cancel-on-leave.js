/** Cancels a run whose sender hangs up, as a killed `run` does. On the wire the option is `tether`. */

/** @import { Feature } from './types.js' */
import { SENDER_LEFT } from '../runs/store.js'

/** @type {Feature} */
export function cancelOnLeave({ options, caller, stop }) {
  if (!options.tether) return undefined
  return () => caller.onLeave(() => stop(SENDER_LEFT))
}
