/** A model that fails or keeps silent: shows it in the phase of its runs, and tries again when Harness has given up. */

/** @import { Owners } from './events.js' */
/** @import { Agent, Harness, SessionEvent } from './types.js' */
import { setTimeout as pause } from 'node:timers/promises'
import { clip } from '../text.js'

/** Faults that say nothing against the request itself. */
const PASSING = new Set([
  'RATE_LIMIT', 'SERVER', 'TIMEOUT', 'TRANSPORT', 'HTTP_408', 'STREAM_CLOSED', 'MALFORMED_RESPONSE', 'EMPTY_RESPONSE',
])
/** Before each further try of one request, unless the service names a time. */
const PAUSES_MS = [1000, 10_000, 30_000]
const LONGEST_PAUSE_MS = 10 * 60 * 1000
const SILENCE_MS = 10_000

/** @typedef {{ code: string, message: string, providerRetryAfterMs?: number }} Failure */

/**
 * @typedef {object} Request One request to the model, over all its tries.
 * @property {number} tries
 * @property {number} ownRetries
 * @property {boolean} [setsPhase]
 * @property {NodeJS.Timeout} [silence]
 */

export class Retries {
  /** By agent id. @type {Map<string, Request>} */
  #requests = new Map()
  #ownersOf

  /** @param {(agentId?: string) => Owners | undefined} ownersOf */
  constructor(ownersOf) {
    this.#ownersOf = ownersOf
  }

  /**
   * Listens until the result is called. It comes first so as to see what Harness's own listeners have decided.
   * @param {Harness} harness
   */
  intercept({ root }) {
    const decide = async (/** @type {any} */ event, /** @type {() => Promise<unknown>} */ next) =>
      (await next()) ?? this.#retry(event)
    return root.on('agent/request-error', decide, { prepend: true })
  }

  /**
   * @param {string} agentId
   * @param {{ type: string, chunk?: { type: string } }} frame
   */
  streamed(agentId, { type, chunk }) {
    const request = this.#requests.get(agentId) ?? { tries: 0, ownRetries: 0 }
    if (type === 'start') {
      this.#requests.set(agentId, request)
      request.tries++
      request.silence = setTimeout(() => this.#setPhase(agentId, 'waiting for the model'), SILENCE_MS).unref()
    } else if (type === 'end') {
      clearTimeout(request.silence)
    } else if (chunk?.type !== 'finish') {
      request.silence?.refresh()
      this.#setPhase(agentId, undefined)
    }
  }

  /**
   * @param {string} agentId
   * @param {SessionEvent} event
   */
  logged(agentId, { type, data }) {
    if (type === 'llm/retry') this.#announce(agentId, data.failure, data.delayMs)
    if (type !== 'step/end') return
    clearTimeout(this.#requests.get(agentId)?.silence)
    this.#setPhase(agentId, undefined)
    this.#requests.delete(agentId)
  }

  /** @param {{ agent: Agent, failure: Failure, signal: AbortSignal }} event */
  async #retry({ agent, failure, signal }) {
    const request = this.#requests.get(agent.id)
    const runs = this.#ownersOf(agent.id)?.runs ?? []
    if (!request || !runs.length || signal.aborted) return undefined
    if (!PASSING.has(failure.code) || request.ownRetries >= PAUSES_MS.length) return undefined
    const delayMs = failure.providerRetryAfterMs ?? PAUSES_MS[request.ownRetries]
    // Failing now names the true cause, where waiting would end in a missed deadline.
    if (delayMs > Math.min(LONGEST_PAUSE_MS, ...runs.map(run => run.msLeft))) return undefined
    request.ownRetries++
    this.#announce(agent.id, failure, delayMs)
    return pause(delayMs, { kind: 'retry' }, { signal }).catch(() => undefined)
  }

  /**
   * @param {string} agentId
   * @param {Failure} failure
   * @param {number} delayMs
   */
  #announce(agentId, { code, message }, delayMs) {
    const next = `try ${(this.#requests.get(agentId)?.tries ?? 1) + 1} in ${Math.ceil(delayMs / 1000)} s`
    this.#setPhase(agentId, `retrying: ${code}, ${clip(message, 100)}; ${next}`)
  }

  /**
   * @param {string} agentId
   * @param {string | undefined} phase
   */
  #setPhase(agentId, phase) {
    const request = this.#requests.get(agentId)
    if (!request || (!phase && !request.setsPhase)) return
    request.setsPhase = Boolean(phase)
    for (const run of this.#ownersOf(agentId)?.runs ?? []) run.setPhase(phase)
  }
}
