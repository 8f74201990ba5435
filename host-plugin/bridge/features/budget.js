/** `budget_tokens`: cancels a run once it and its sub-agents have used that many. */

/** @import { Outcome } from '../runs/tracker.js' */
/** @import { Feature } from './types.js' */
import { Refusal } from '../errors.js'

/** @type {Feature} */
export function budget({ options: { budget_tokens }, stop }) {
  if (budget_tokens === undefined) return undefined
  if (budget_tokens < 1) throw new Refusal('usage', 'give a budget of 1 token or more, or leave it out')
  return run => {
    /** @type {Outcome | undefined} */
    let overrun
    return {
      spent() {
        const { input_tokens = 0, output_tokens = 0 } = run.record.usage ?? {}
        const used = input_tokens + output_tokens
        if (overrun || used < budget_tokens) return
        const message = `it used ${used} tokens, and its budget was ${budget_tokens}`
        overrun = { state: 'cancelled', error: { code: 'budget', message } }
        stop(overrun)
      },
      // The turn may end before the stop arrives.
      stage: () => overrun && { outcome: overrun },
    }
  }
}
