/** Errors as callers see them. */

/** A request that is turned down: a stable code for programs, and a message with the cause and the next step. */
export class Refusal extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message)
    this.code = code
  }
}

/** @param {unknown} error */
export const messageOf = error => (error instanceof Error ? error.message : String(error))

/** @param {unknown} error */
export const codeOf = error => /** @type {{ code?: unknown } | undefined} */ (error)?.code

/**
 * An error as a reply or a record holds it.
 * @param {unknown} error
 */
export const errorOf = error => ({ code: error instanceof Refusal ? error.code : 'failed', message: messageOf(error) })

/** @param {string} runId */
export const unknownRun = runId => new Refusal('unknown_run', `there is no run ${runId}; list the runs to find its id`)

/** @param {string} sessionId */
export const unknownSession = sessionId =>
  new Refusal('unknown_session', `there is no session ${sessionId}; list the sessions to find its id`)

export const blankTitle = () => new Refusal('usage', 'the title is blank; give a few words')

export const closing = () => new Refusal('closing', 'this Harness is shutting down; send the request to another')
