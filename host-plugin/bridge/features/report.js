/** Asks a worker that has stopped without a closing text for its report, once. With no reply at all, the run fails. */

/** @import { Outcome } from '../runs/tracker.js' */
/** @import { Feature } from './types.js' */

const ASK = 'You stopped without a closing message, and only that goes back to the sender. Give your report now.'

/** @type {Outcome} */
const NO_REPLY = {
  state: 'failed',
  error: {
    code: 'no_reply',
    message: 'the worker gave no report, even when asked; see what it changed and its log, or send it a follow-up',
  },
}

/** @type {Feature} */
export function askForReport({ options }) {
  // With a schema the report is the output, which has a stage of its own.
  if (options.schema) return undefined
  return run => {
    let hasAsked = false
    return {
      stage({ state }) {
        if (state !== 'completed' || run.reply.isGiven) return undefined
        if (hasAsked) return run.reply.text ? undefined : { outcome: NO_REPLY }
        hasAsked = true
        return { tell: ASK }
      },
    }
  }
}
