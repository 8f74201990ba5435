/** A run has a title from its first moment: its message's opening, until Harness has named the session. */

/** @import { Feature } from './types.js' */
import { clip } from '../text.js'

const MAX_CHARS = 80

/** @type {Feature} */
export function firstTitle({ options: { message } }) {
  return run => {
    if (!run.record.title) run.note({ title: clip(message.trim().split(/\r?\n/, 1)[0], MAX_CHARS) })
  }
}
