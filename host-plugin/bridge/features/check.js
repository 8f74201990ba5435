/** `check`: a command that must exit 0 before the run completes. A failure goes back to the worker. */

/** @import { Agent, Harness } from '../harness/types.js' */
/** @import { Verdict } from '../runs/hooks.js' */
/** @import { Run } from '../runs/run.js' */
/** @import { Feature } from './types.js' */
import { Refusal, messageOf } from '../errors.js'
import { addToChat } from '../harness/chat.js'
import { runInSession } from '../harness/shell.js'
import { REPORT_AGAIN } from '../runs/reply.js'
import { DEFAULT_ATTEMPTS, loadCheck, saveCheck } from '../runs/session-checks.js'
import { clip, endOf, fenced } from '../text.js'

const MAX_COMMAND_BYTES = 8192
const MAX_ATTEMPTS = 100
/** For a run with no deadline. */
const LIMIT_MINUTES = 30
const FOR_WORKER = { lines: 200, chars: 8000 }
const FOR_CALLER = { lines: 20, chars: 1500 }
const MEND = `Mend the cause, without weakening the check or its tests. If you cannot, say why. ${REPORT_AGAIN}`

/** @typedef {{ exit?: number, output: string, fault?: string, started: boolean }} Result `fault` is how it failed. */

/** @type {WeakMap<Run, Check>} */
const checks = new WeakMap()

/**
 * The latest result in each session, which serves every run that shared the turn before it.
 * @type {WeakMap<Agent, { command: string, responseId?: string, result: Result }>}
 */
const latest = new WeakMap()

/**
 * A run's check, if it has one, for a later stage that changes the folder.
 * @param {Run} run
 */
export const checkOf = run => checks.get(run)

/** @type {Feature} */
export function check({ options, harness, home }) {
  const isSet = options.check !== undefined || options.check_attempts !== undefined
  const kept = options.check === undefined && options.session_id ? loadCheck(home, options.session_id) : undefined
  const command = options.check?.trim() ?? kept?.command ?? ''
  const attempts = options.check_attempts ?? kept?.attempts ?? DEFAULT_ATTEMPTS
  if (!command && options.check_attempts !== undefined) {
    throw new Refusal('usage', 'check_attempts needs a check; give the command as check')
  }
  if (!Number.isInteger(attempts) || attempts < 1 || attempts > MAX_ATTEMPTS) {
    throw new Refusal('usage', `give check_attempts as a whole number from 1 to ${MAX_ATTEMPTS}`)
  }
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new Refusal('too_large', 'the check is longer than 8 KiB; put it in a script, and name that as the check')
  }
  if (!command && !isSet) return undefined
  return (run, agent) => {
    if (!command) run.note({ cleared_check: loadCheck(home, run.record.session_id)?.command })
    if (isSet) saveCheck(home, run.record.session_id, command ? { command, attempts } : undefined)
    if (!command) return undefined
    const own = new Check({ harness, agent, run, command, attempts })
    checks.set(run, own)
    return {
      briefing: () => [`When you finish, this check is run for you, and must exit 0: ${command}`],
      stage: ({ state }) => (state === 'completed' ? own.afterWork() : undefined),
    }
  }
}

class Check {
  #failures = 0
  #given

  /** @param {{ harness: Harness, agent: Agent, run: Run, command: string, attempts: number }} given */
  constructor(given) {
    this.#given = given
    this.#record({ attempts: 0 })
  }

  /** @returns {Promise<Verdict | undefined>} */
  async afterWork() {
    const { agent, run, command } = this.#given
    const shared = latest.get(agent)
    const isShared = shared?.command === command && run.reply.latestId && shared.responseId === run.reply.latestId
    return isShared ? this.#judge(shared.result, true) : this.again()
  }

  /**
   * Runs the check now. Only failures use up its attempts. Throws if the run is stopped meanwhile.
   * @returns {Promise<Verdict | undefined>} Nothing if it passed. Otherwise what the calling stage has to return: the
   *   failure for the worker, or `check_failed`.
   */
  async again() {
    const { agent, run, command } = this.#given
    run.setPhase('checking')
    await run.readyForTools()
    run.log({ type: 'tool_call', tool: 'check', text: command })
    const result = await this.#execute()
    const ending = `[the check ${run.signal.aborted ? 'was stopped' : (result.fault ?? 'passed')}]`
    const text = `${result.output.trimEnd()}\n${ending}`.trimStart()
    run.log({ type: 'tool_result', text, error: result.fault ? true : undefined })
    run.signal.throwIfAborted()
    latest.set(agent, { command, responseId: run.reply.latestId, result })
    return this.#judge(result, false)
  }

  /** @returns {Promise<Result>} */
  async #execute() {
    const { harness, agent, run, command } = this.#given
    const limits = run.msLeft === Infinity ? [AbortSignal.timeout(LIMIT_MINUTES * 60_000)] : []
    const signal = AbortSignal.any([run.signal, ...limits])
    try {
      const request = { runId: run.id, command, cwd: run.record.cwd, signal }
      const { exit, output } = await runInSession(harness, agent, request)
      if (limits[0]?.aborted) return { output, started: true, fault: `was stopped after ${LIMIT_MINUTES} minutes` }
      const fault = exit === undefined ? 'was killed' : `failed with exit code ${exit}`
      return { exit, output, started: true, fault: exit === 0 ? undefined : fault }
    } catch (error) {
      return { output: messageOf(error), started: false, fault: 'could not start' }
    }
  }

  /**
   * @param {Result} result
   * @param {boolean} isKnown Whether the session has been told of it already.
   * @returns {Verdict | undefined}
   */
  #judge({ exit, output, fault, started }, isKnown) {
    const { agent, run, command, attempts } = this.#given
    if (!fault) {
      this.#record({ passed: true, exit, attempts: this.#failures + 1 })
      return undefined
    }
    this.#failures++
    this.#record({ passed: false, exit, attempts: this.#failures, tail: endOf(output, FOR_CALLER) || undefined })
    const heading = `The check ${fault}, on attempt ${this.#failures} of ${attempts}.`
    const failure = isKnown ? heading : `${heading}\n\n${fenced(`$ ${command}\n${endOf(output, FOR_WORKER)}`)}`
    if (started && this.#failures < attempts) {
      run.reply.askedAgain()
      return { tell: `${failure}\n\n${MEND}` }
    }
    if (!isKnown) addToChat(agent, run.id, `${failure}\n\nThe run has ended as failed.`)
    const next = started ? 'send its session a follow-up, or mend it yourself' : 'run `dsh-baton doctor`'
    const message = `the check \`${clip(command, 200)}\` ${fault}; ${next}`
    return { outcome: { state: 'failed', error: { code: 'check_failed', message } } }
  }

  /** @param {{ passed?: boolean, exit?: number, attempts: number, tail?: string }} fields */
  #record(fields) {
    const { run, command } = this.#given
    run.note({ check: { command, ...fields } })
  }
}
