/** What a run's agents say and do, noted on the run: its reply, title, tokens, commands and log. */

/** @import { Owners } from './events.js' */
/** @import { SessionEvent } from './types.js' */
import { clip, textOf } from '../text.js'

const MAX_LOGGED_CHARS = 8000
const MAX_COMMAND_CHARS = 200

/**
 * A tool call in one piece of text: a shell's exact command, or else all the arguments.
 * @param {string} tool
 * @param {unknown} input The arguments, parsed or as the model wrote them.
 * @returns {string}
 */
export function describeCall(tool, input) {
  try {
    const value = typeof input === 'string' ? JSON.parse(input) : input
    return isShell(tool) && typeof value?.command === 'string' ? value.command : JSON.stringify(value)
  } catch {
    return String(input) // The model wrote something that is not JSON.
  }
}

/** @param {string} name A tool's name, or a job's kind. */
const isShell = name => name === 'bash' || name === 'pwsh'

export class Journal {
  /** Commands that run as jobs and have not exited, by job id. @type {Map<string, { command: string, exit?: number }>} */
  #jobs = new Map()
  /** Shell calls that have started no job, as with a persistent shell, by call id. @type {Map<string, string>} */
  #shellCalls = new Map()

  /**
   * @param {Owners} owners
   * @param {{ type: string, text?: string, block?: { type: string, text: string } }} chunk
   */
  streamed({ runs, child }, { type, text = '', block }) {
    for (const run of runs) {
      run.stream(type === 'text-delta' && !child ? text : '')
      if (type !== 'block-end' || block?.type !== 'text') continue
      run.log({ type: 'text', text: block.text, agent: child })
    }
  }

  /**
   * @param {Owners} owners
   * @param {SessionEvent} event
   */
  logged({ session, runs, child }, { type, data }) {
    switch (type) {
      case 'assistant/message': {
        const text = child ? '' : textOf(data.message.content)
        for (const run of runs) {
          if (data.usage) run.spend(data.usage)
          if (text.trim()) run.note({ reply: text })
        }
        return
      }
      case 'tool/call': {
        const text = describeCall(data.name, data.arguments)
        if (isShell(data.name)) this.#shellCalls.set(data.callId, clip(text, MAX_COMMAND_CHARS))
        for (const run of runs)
          run.log({ type: 'tool_call', tool: data.name, text: clip(text, MAX_LOGGED_CHARS), agent: child })
        return
      }
      case 'tool/result': {
        const { content, isError, toolCallId } = data.message
        const text = textOf(content)
        const command = this.#shellCalls.get(toolCallId)
        this.#shellCalls.delete(toolCallId)
        for (const run of runs) {
          if (command && !isError) run.ran({ command, exit: exitIn(text.slice(-50), /exit code (-?\d+)\]$/) })
          run.log({
            type: 'tool_result',
            text: clip(text, MAX_LOGGED_CHARS),
            error: isError || undefined,
            agent: child,
          })
        }
        return
      }
      // A command in the foreground is briefly a job too.
      case 'job/registered': {
        if (!isShell(data.kind)) return
        const entry = { command: clip(data.label, MAX_COMMAND_CHARS) }
        this.#shellCalls.delete(data.toolCall?.callId)
        this.#jobs.set(data.jobId, entry)
        for (const run of runs) run.ran(entry)
        return
      }
      case 'job/settled': {
        const entry = this.#jobs.get(data.jobId)
        this.#jobs.delete(data.jobId)
        if (entry) entry.exit = exitIn(data.detail ?? '', /exit code: (-?\d+)/)
        return
      }
      case 'session/title':
        if (!child) for (const run of session.runs) run.note({ title: data.title })
    }
  }
}

/**
 * @param {string} text
 * @param {RegExp} marker
 */
function exitIn(text, marker) {
  const found = marker.exec(text)
  return found ? Number(found[1]) : undefined
}
