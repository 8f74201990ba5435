/** One unfinished run: its record, its log, and whoever is watching it. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Evidence } from './evidence.js' */
/** @import { Ledger } from './ledger.js' */
/** @import { OpenRequest } from './requests.js' */
/** @import { Outcome, Standing } from './tracker.js' */
import { appendFileSync } from 'node:fs'
import { clip, toJson } from '../text.js'
import { after } from '../timer.js'

const RECENT_ENTRIES = 20
const RECENT_CHARS = 300
const COMMANDS = 5

/**
 * @typedef {{ agent?: string } & (
 *   { type: 'text', text: string } |
 *   { type: 'tool_call', tool: string, text: string } |
 *   { type: 'tool_result', text: string, error?: boolean } |
 *   { type: 'state', state: string }
 * )} LogEvent
 */

/** @param {number} milliseconds */
const seconds = milliseconds => Math.round(milliseconds / 100) / 10

export class Run {
  /** The approvals and questions that hold it up, oldest first. @type {OpenRequest[]} */
  requests = []
  /** The text that the model is streaming now. */
  draft = ''
  /** False while the record on disk lags because a write failed. */
  saved = true
  /** @type {Map<'deadline' | 'jobs', NodeJS.Timeout>} */
  #timers = new Map()
  /** @type {Set<() => void>} */
  #watchers = new Set()

  /**
   * @param {Ledger} ledger
   * @param {RunRecord} record
   * @param {{ evidence: Evidence, attended: boolean, jobsMs: number, onStart: () => void }} terms
   */
  constructor(ledger, record, terms) {
    this.id = record.run_id
    this.ledger = ledger
    this.record = record
    this.terms = terms
  }

  /** The run as callers see it now. */
  view() {
    const { record } = this
    if (record.ended_at) return record
    const now = Date.now()
    const streaming = this.draft ? [clip(this.draft, RECENT_CHARS)] : []
    const idle = seconds(now - record.active_at)
    const recent = [...(record.recent ?? []), ...streaming]
    return { ...record, recent, elapsed_s: seconds(now - record.sent_at), idle_s: idle || undefined }
  }

  /**
   * Calls `listener` after each change, until the result is called.
   * @param {() => void} listener
   */
  watch(listener) {
    this.#watchers.add(listener)
    return () => void this.#watchers.delete(listener)
  }

  /** @param {Exclude<Standing, Outcome>} standing */
  update(standing) {
    const request = this.requests[0]?.shown
    const waitingOn = standing.state === 'waiting' ? standing.work.map(({ kind, label }) => `${kind}: ${label}`) : []
    /** @type {Partial<RunRecord>} */
    const next = {
      state: request ? 'needs_input' : standing.state,
      parked: ('parked' in standing && standing.parked) || undefined,
      waiting_on: waitingOn.length ? waitingOn : undefined,
      request,
    }
    const { state, parked, waiting_on, request: before } = this.record
    if (toJson(next) !== toJson({ state, parked, waiting_on, request: before })) this.#change(next)
  }

  /**
   * @param {Outcome} outcome
   * @param {Partial<RunRecord>} findings
   */
  end({ state, error }, findings) {
    for (const timer of this.#timers.values()) clearTimeout(timer)
    const cleared = { parked: undefined, waiting_on: undefined, request: undefined }
    this.#change({ ...cleared, ...findings, state, error, ended_at: Date.now() })
  }

  /**
   * Starts a timer unless it is running; with no delay, stops it. All stop when the run ends.
   * @param {'deadline' | 'jobs'} name
   * @param {number | undefined} delayMs
   * @param {() => void} action
   */
  setTimer(name, delayMs, action) {
    if (delayMs === undefined) {
      clearTimeout(this.#timers.get(name))
      this.#timers.delete(name)
    } else if (!this.#timers.has(name)) {
      this.#timers.set(name, after(delayMs, action))
    }
  }

  /** @param {string} text */
  stream(text) {
    this.record.active_at = Date.now()
    if (this.draft.length < RECENT_CHARS) this.draft += text
  }

  /** @param {LogEvent} event */
  log(event) {
    const { record } = this
    record.active_at = Date.now()
    if (event.type === 'text' || event.type === 'tool_call') {
      const line = clip(event.type === 'text' ? event.text : `${event.tool}: ${event.text}`, RECENT_CHARS)
      record.recent = [...(record.recent ?? []), line].slice(-RECENT_ENTRIES)
    }
    this.#append(event)
    this.#notify()
  }

  /** @param {{ inputTokens?: number, outputTokens?: number, cacheReadTokens?: number, cacheWriteTokens?: number }} usage */
  spend({ inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 }) {
    const total = (this.record.usage ??= { input_tokens: 0, output_tokens: 0 })
    total.input_tokens += inputTokens + cacheReadTokens + cacheWriteTokens
    total.output_tokens += outputTokens
  }

  /** @param {{ command: string, exit?: number }} command Its `exit` is filled in later. */
  ran(command) {
    this.record.commands = [...(this.record.commands ?? []), command].slice(-COMMANDS)
  }

  /** @param {NonNullable<RunRecord['denied']>[number]} refusal */
  denied(refusal) {
    ;(this.record.denied ??= []).push(refusal)
  }

  /** A full disk must not cost the reply, which is served from memory until a later try succeeds. */
  save() {
    try {
      this.ledger.save(this.record)
      this.saved = true
    } catch {
      this.saved = false
    }
  }

  /** @param {Partial<RunRecord>} fields */
  #change(fields) {
    const { record } = this
    if (fields.state !== record.state) this.#append({ type: 'state', state: String(fields.state) })
    const now = Date.now()
    Object.assign(record, fields, { active_at: now, elapsed_s: seconds(now - record.sent_at) })
    this.save()
    this.#notify()
  }

  /** @param {LogEvent} event */
  #append(event) {
    try {
      appendFileSync(this.ledger.path(this.id, 'log'), `${toJson({ at: Date.now(), ...event })}\n`, { mode: 0o600 })
    } catch {
      // A full disk leaves a gap in the log; the session's own log is Harness's concern.
    }
  }

  #notify() {
    for (const listener of this.#watchers) listener()
  }
}
