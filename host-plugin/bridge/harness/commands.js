/**
 * The shell commands of a run's agents, and what the sandbox blocked. The usual shell tool runs each command as a job,
 * which outlives its call if it is in the background; a persistent shell has only the call and its text.
 */

/** @import { Run } from '../runs/run.js' */
/** @import { Owners } from './events.js' */
/** @import { Harness, SessionEvent, ToolCall, ToolResult } from './types.js' */
import { noteBlocked } from '../runs/denials.js'
import { textOf } from '../text.js'
import { describeCall, isShell } from './journal.js'

/** Harness marks a blocked command only if it has failed and says so on stderr, and never in a persistent shell. */
const MARKED = '[sandbox: file access denied'
const READ_ONLY = /[:\]] read-only file system/i
const PERSISTENT_EXIT = /\n?\[(?:Command finished with )?exit code:? (-?\d+)\]$/

/** @typedef {{ tool: string, text: string, runs: Run[], ends: ReturnType<Run['startCommand']>[] }} Started */

/**
 * What a call acts on, as a list of blocked calls names it: a file tool's path, or a shell's command.
 * @param {string} tool
 * @param {unknown} input
 */
export function targetOf(tool, input) {
  const { file_path, path } = Object(input)
  return String(file_path ?? path ?? describeCall(tool, input))
}

export class CommandWatch {
  /** By call id, until the command has a job or has ended. @type {Map<string, Started>} */
  #calls = new Map()
  /** By job id. @type {Map<string, Started>} */
  #jobs = new Map()
  #harness

  /** @param {Harness} harness */
  constructor(harness) {
    this.#harness = harness
  }

  /**
   * @param {Owners} owners
   * @param {ToolCall} call
   */
  calling({ runs }, { callId, name, arguments: input }) {
    // One that asks for an approval may never run. If it does, its job says so.
    if (!isShell(name) || Object(input).sandbox_permissions) return
    this.#calls.set(callId, start(runs, name, describeCall(name, input)))
  }

  /**
   * @param {Owners | undefined} owners
   * @param {ToolCall} call
   * @param {ToolResult} result
   */
  returned(owners, { callId, name, arguments: input }, { content, error }) {
    if (error?.info?.code === 'FS_SANDBOX_DENIED') {
      for (const run of owners?.runs ?? []) noteBlocked(run, name, targetOf(name, input))
    }
    const started = this.#calls.get(callId)
    if (!started) return
    this.#calls.delete(callId)
    const text = textOf(content)
    end(started, exitIn(text, PERSISTENT_EXIT), text.replace(PERSISTENT_EXIT, ''), READ_ONLY.test(text))
  }

  /**
   * @param {Owners} owners
   * @param {SessionEvent} event
   */
  logged({ runs }, { type, data }) {
    if (type === 'job/registered' && isShell(data.kind)) {
      const callId = data.toolCall?.callId
      this.#jobs.set(data.jobId, this.#calls.get(callId) ?? start(runs, data.kind, data.label))
      this.#calls.delete(callId)
    }
    const started = type === 'job/settled' && this.#jobs.get(data.jobId)
    if (!started) return
    this.#jobs.delete(data.jobId)
    const { detail = '', status } = data
    const chunks = this.#harness.jobs.readAt?.(data.jobId, 0, data.owner).chunks ?? []
    // On stdout the same words may be a file that is being shown.
    const errors = chunks.filter(({ channel }) => channel === 'stderr' || started.text.includes('2>&1'))
    const wasBlocked = detail.includes(MARKED) || READ_ONLY.test(errors.map(({ text }) => text).join(''))
    const output = status === 'failed' ? detail : chunks.map(({ text }) => text).join('')
    end(started, exitIn(detail, /^exit code: (-?\d+)/), output, wasBlocked)
  }
}

/**
 * @param {Run[]} runs
 * @param {string} tool
 * @param {string} text
 * @returns {Started}
 */
const start = (runs, tool, text) => ({ tool, text, runs, ends: runs.map(run => run.startCommand(text)) })

/**
 * @param {Started} started
 * @param {number | undefined} exit
 * @param {string} output
 * @param {boolean} wasBlocked
 */
function end({ tool, text, runs, ends }, exit, output, wasBlocked) {
  for (const run of runs) {
    if (wasBlocked && run.record.permission !== 'danger-full-access') noteBlocked(run, tool, text)
  }
  for (const ended of ends) ended(exit, output)
}

/**
 * @param {string} text
 * @param {RegExp} marker
 */
function exitIn(text, marker) {
  const found = marker.exec(text)
  return found ? Number(found[1]) : undefined
}
