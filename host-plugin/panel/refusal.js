/** Failures on their way to the page, which words them in the user's language. */

/** @import { Problem } from './types.js' */
import { redact } from './redact.js'

export class Refusal extends Error {
  /**
   * @param {string} code Has an `error.<code>` entry in the browser's dictionaries.
   * @param {Problem['detail']} [detail] Fills that entry's blanks.
   */
  constructor(code, detail) {
    super(code)
    this.code = code
    this.detail = detail
  }
}

/**
 * @param {unknown} error
 * @returns {Problem}
 */
export function problemOf(error) {
  if (error instanceof Refusal) return { code: error.code, detail: error.detail }
  return { code: 'failed', detail: { cause: redact(causeOf(error)) } }
}

/**
 * An error's message, followed by those of its causes. Not yet redacted.
 * @param {unknown} error
 * @returns {string}
 */
export function causeOf(error) {
  if (!(error instanceof Error)) return String(error)
  const cause = error.cause instanceof Error ? causeOf(error.cause) : ''
  return error.message.includes(cause) ? error.message : `${error.message}: ${cause}`
}
