/** One unfinished run: its record, which only this class changes, its log, its hooks, and whoever is watching it. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Evidence, ToolCall } from './evidence.js' */
/** @import { Hooks } from './hooks.js' */
/** @import { OpenRequest } from './requests.js' */
/** @import { RunStore } from './store.js' */
/** @import { Outcome, Standing } from './tracker.js' */
import { appendFileSync } from 'node:fs'
import { clip, toJson } from '../text.js'
import { Commands } from './commands.js'
import { Reply } from './reply.js'
import { ONLY_UNFINISHED } from './store.js'

const RECENT_ENTRIES = 20
const RECENT_CHARS = 300

/**
 * @typedef {{ agent?: string } & (
 *   { type: 'text', text: string } |
 *   { type: 'tool_call', tool: string, text: string } |
 *   { type: 'tool_result', text: string, error?: boolean } |
 *   { type: 'state', state: string } |
 *   { type: 'phase', phase: string }
 * )} LogEvent
 */

/** @param {number} milliseconds */
const seconds = milliseconds => Math.round(milliseconds / 100) / 10

export class Run {
  /** Set once it has a session. @type {Evidence | undefined} */
  evidence
  /** Whether the worker has taken its message up. */
  hasStarted = false
  /** Whether it was stopped while a stage could not be interrupted. */
  stopCameLate = false
  /** False while the record on disk lags because a write failed. */
  saved = true
  reply = new Reply()
  commands = new Commands()
  /** When its deadline passes, by `performance.now`. */
  deadline = Infinity
  #createdAt = performance.now()
  /** The approvals and questions that hold it up, oldest first. @type {OpenRequest[]} */
  #requests = []
  /** The text that the model is streaming now. */
  #draft = ''
  /** @type {Hooks[]} */
  #hooks = []
  /** @type {Set<() => void>} */
  #watchers = new Set()
  /** @type {Promise<void> | undefined} */
  #readyForTools
  /** @type {PromiseWithResolvers<void>} */
  #final = Promise.withResolvers()
  #stop = new AbortController()
  #uninterruptible = false
  #hasPassed = false
  /** @type {Promise<void> | undefined} */
  #collected
  #record
  #store
  #warn

  /**
   * @param {RunRecord} record
   * @param {object} given
   * @param {RunStore} given.store
   * @param {(error: unknown) => void} given.warn
   * @param {boolean} given.attended Whether somebody will see its requests.
   * @param {number} given.jobsMs How long jobs alone may hold it up.
   */
  constructor(record, { store, warn, attended, jobsMs }) {
    this.id = record.run_id
    this.attended = attended
    this.jobsMs = jobsMs
    this.#record = record
    this.#store = store
    this.#warn = warn
  }

  /** @returns {Readonly<RunRecord>} */
  get record() {
    return this.#record
  }

  /** Fires when the run is to stop, for a cancel, its deadline or Harness closing, and at the latest as it ends. */
  get signal() {
    return this.#stop.signal
  }

  /** Resolves once it is final. */
  get final() {
    return this.#final.promise
  }

  /** @returns {OpenRequest | undefined} */
  get request() {
    return this.#requests[0]
  }

  get stages() {
    return this.#hooks.flatMap(({ stage }) => stage ?? [])
  }

  /** Whether it starts at a stage, with no message for the worker. */
  get startsAtStage() {
    return this.#hooks.some(({ instead }) => instead)
  }

  /** The stages of the pass that is about to begin. */
  nextPass() {
    const isOpening = this.startsAtStage && !this.#hasPassed
    this.#hasPassed = true
    return isOpening ? this.#hooks.flatMap(({ instead }) => instead ?? []) : this.stages
  }

  get content() {
    return this.#hooks.flatMap(({ content }) => content ?? [])
  }

  get briefing() {
    return this.#hooks.flatMap(({ briefing }) => briefing?.() ?? [])
  }

  /** Until its deadline. */
  get msLeft() {
    return this.deadline - performance.now()
  }

  /** @param {Hooks} hooks */
  use(hooks) {
    this.#hooks.push(hooks)
  }

  /** @param {boolean} isOwn Whether the session's open turn is this run's. */
  turnIs(isOwn) {
    for (const hooks of this.#hooks) hooks.turn?.(isOwn)
  }

  start() {
    if (this.hasStarted) return
    this.hasStarted = true
    for (const hooks of this.#hooks) hooks.started?.()
  }

  /**
   * Resolves once its folder may be worked in. A stage that works there without a tool waits for this too.
   * @param {ToolCall} [call]
   */
  async readyForTools(call) {
    const prepare = async () => {
      for (const hooks of this.#hooks) await hooks.beforeFirstTool?.()
    }
    await (this.#readyForTools ??= prepare())
    await this.evidence?.beforeTool(call)
  }

  /**
   * Calls `listener` when its signal fires. On the signal itself, a listener that throws ends Harness.
   * @param {() => void} listener
   */
  onStop(listener) {
    this.signal.addEventListener('abort', () => {
      try {
        listener()
      } catch (error) {
        this.#warn(error)
      }
    })
  }

  abort() {
    if (this.#uninterruptible) this.stopCameLate = true
    else this.#stop.abort()
  }

  /**
   * Holds the signal back while `action` runs; throws if it has fired already. If this is the last stage and it then
   * lets the run end, a stop that came meanwhile was too late, and the stage's outcome stands.
   * @template T
   * @param {() => Promise<T>} action
   */
  async uninterruptible(action) {
    this.signal.throwIfAborted()
    this.#uninterruptible = true
    try {
      return await action()
    } finally {
      this.#uninterruptible = false
      if (this.stopCameLate) this.#stop.abort()
    }
  }

  /** The run as callers see it now. */
  view() {
    const { record } = this
    if (record.ended_at) return record
    const now = this.#now()
    const streaming = this.#draft ? [clip(this.#draft, RECENT_CHARS)] : []
    const idle = seconds(Math.max(0, now - record.active_at))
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
    const request = this.request?.shown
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
   * Sets fields that callers see from now on, and that reach the disk with the next change of state or phase.
   * @param {Partial<Omit<RunRecord, 'state'>>} fields
   */
  note(fields) {
    Object.assign(this.#record, fields)
  }

  /** @param {string | undefined} phase */
  setPhase(phase) {
    if (phase !== this.record.phase && !this.record.ended_at) this.#change({ state: this.record.state, phase })
  }

  /**
   * Shows a request until the result is called.
   * @param {OpenRequest} request
   */
  hold(request) {
    this.#requests.push(request)
    return () => {
      this.#requests = this.#requests.filter(open => open !== request)
    }
  }

  /**
   * Notes that the caller has been shown a request, which then ends no further wait.
   * @param {string | undefined} requestId
   */
  reported(requestId) {
    const { request } = this.#record
    if (request && request.id === requestId) request.reported = true
  }

  /** Takes the last look at its folder, once: as it ends, or before a stage deletes the folder. Never rejects. */
  collectChanges() {
    return (this.#collected ??= this.evidence?.collect().then(changes => this.note({ changes })))
  }

  /**
   * Never rejects.
   * @param {Outcome} outcome
   */
  async end(outcome) {
    if (this.hasStarted) await this.collectChanges()
    for (const hooks of this.#hooks) {
      try {
        await hooks.ended?.(outcome)
      } catch (error) {
        this.#warn(error)
      }
    }
    const { state, error } = outcome
    this.#change({ ...ONLY_UNFINISHED, ...this.reply.whole, state, error, ended_at: this.#now() })
    this.#final.resolve()
  }

  /** @param {string} text */
  stream(text) {
    this.#record.active_at = this.#now()
    this.reply.streamed(text)
    if (this.#draft.length < RECENT_CHARS) this.#draft += text
  }

  /** The response that was being streamed has failed. */
  brokeOff() {
    this.#draft = ''
    this.reply.brokeOff()
  }

  /** @param {Parameters<Reply['responded']>[0]} response */
  responded(response) {
    this.reply.responded(response)
    this.note({ reply: this.reply.text || undefined })
    this.outdateCheck()
  }

  /** A pass says nothing about work that comes after it, be it the worker's or what a merge has brought in. */
  outdateCheck() {
    const { check } = this.record
    if (check?.passed) this.note({ check: { command: check.command, attempts: check.attempts } })
  }

  /** @param {LogEvent} event */
  log(event) {
    const record = this.#record
    record.active_at = this.#now()
    if (event.type === 'text' && !event.agent) this.#draft = ''
    if (event.type === 'text' || event.type === 'tool_call') {
      const line = clip(event.type === 'text' ? event.text : `${event.tool}: ${event.text}`, RECENT_CHARS)
      record.recent = [...(record.recent ?? []), line].slice(-RECENT_ENTRIES)
    }
    this.#append(event)
    this.#notify()
  }

  /** @param {Partial<Record<'inputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cacheWriteTokens', number>>} usage */
  spend({ inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 }) {
    const total = (this.#record.usage ??= { input_tokens: 0, output_tokens: 0 })
    total.input_tokens += inputTokens + cacheReadTokens + cacheWriteTokens
    total.output_tokens += outputTokens
    if (cacheReadTokens) total.cached_input_tokens = (total.cached_input_tokens ?? 0) + cacheReadTokens
    for (const hooks of this.#hooks) hooks.spent?.()
  }

  /**
   * Notes a shell command, on disk at once, so that it is known even if Harness is killed.
   * @param {string} text
   * @returns {(exit: number | undefined, output: string) => void} To be called when it has ended.
   */
  startCommand(text) {
    const command = this.commands.started(text)
    this.#saveCommands()
    return (exit, output) => {
      this.commands.ended(command, exit, output)
      this.#saveCommands()
    }
  }

  /** A full disk must not cost the reply, which is served from memory until a later try succeeds. */
  save() {
    try {
      this.#store.save(this.record)
      this.saved = true
    } catch {
      this.saved = false
    }
  }

  /** The time of day, except that a clock which is set back does not take the run back with it. */
  #now() {
    return Math.max(Date.now(), this.record.sent_at + Math.floor(performance.now() - this.#createdAt))
  }

  #saveCommands() {
    if (this.record.ended_at) return
    this.note(this.commands.fields)
    this.save()
  }

  /** @param {Partial<RunRecord>} fields */
  #change(fields) {
    const { record } = this
    if (fields.state !== record.state) this.#append({ type: 'state', state: String(fields.state) })
    if (fields.phase) this.#append({ type: 'phase', phase: fields.phase })
    const now = this.#now()
    Object.assign(record, fields, { active_at: now, elapsed_s: seconds(now - record.sent_at) })
    this.save()
    this.#notify()
  }

  /** @param {LogEvent} event */
  #append(event) {
    try {
      appendFileSync(this.#store.path(this.id, 'log'), `${toJson({ at: this.#now(), ...event })}\n`, { mode: 0o600 })
    } catch {
      // A full disk leaves a gap in the log; the session's own log is Harness's concern.
    }
  }

  #notify() {
    for (const listener of this.#watchers) listener()
  }
}
