/** `deadline_s`: cancels a run that takes too long. */

/** @import { Feature } from './types.js' */
import { after } from '../timer.js'

/** @type {Feature} */
export function deadline({ options: { deadline_s }, stop }) {
  if (deadline_s === undefined) return undefined
  const error = { code: 'deadline', message: `it missed its deadline of ${deadline_s} s` }
  return run => {
    run.deadline = performance.now() + deadline_s * 1000
    const timer = after(deadline_s * 1000, () => stop({ state: 'cancelled', error }))
    return { ended: () => clearTimeout(timer) }
  }
}
