/** What a run's agents say and do, noted on the run: its reply, title, tokens and log. */

/** @import { Owners } from './events.js' */
/** @import { Block, SessionEvent } from './types.js' */
import { clip, textOf } from '../text.js'

const MAX_LOGGED_CHARS = 8000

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
export const isShell = name => name === 'bash' || name === 'pwsh'

export class Journal {
  /** The agents whose response has just reached the model's output limit. @type {Set<string>} */
  #atLimit = new Set()

  /**
   * @param {Owners} owners
   * @param {{ type: string, text?: string, block?: { type: string, text: string }, reason?: { kind: string } }} chunk
   */
  streamed({ session, runs, child }, { type, text = '', block, reason }) {
    if (type === 'finish' && reason?.kind === 'max-tokens') this.#atLimit.add(child ?? session.worker.id)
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
        const { id, content } = data.message
        const callsTool = content.some((/** @type {Block} */ { type }) => type === 'tool-call')
        const isCut = this.#atLimit.delete(child ?? session.worker.id) || data.interrupted === true
        for (const run of runs) {
          if (data.usage) run.spend(data.usage)
          if (!child) run.responded({ id, text: textOf(content), callsTool, isCut })
        }
        return
      }
      case 'assistant/attempt':
        if (!child) for (const run of runs) run.brokeOff()
        return
      case 'user/message':
        if (child || data.source.kind !== 'user' || data.source.baton?.run) return
        for (const run of runs) run.reply.steered()
        return
      case 'turn/end':
        if (!child) for (const run of session.runs) run.reply.turnEnded()
        return
      case 'compaction/summary':
        if (data.usage) for (const run of runs) run.spend(data.usage)
        return
      case 'tool/call': {
        const text = describeCall(data.name, data.arguments)
        for (const run of runs)
          run.log({ type: 'tool_call', tool: data.name, text: clip(text, MAX_LOGGED_CHARS), agent: child })
        return
      }
      case 'tool/result': {
        const text = clip(textOf(data.message.content), MAX_LOGGED_CHARS)
        const error = data.message.isError || undefined
        for (const run of runs) run.log({ type: 'tool_result', text, error, agent: child })
        return
      }
      case 'session/title':
        if (!child) for (const run of session.runs) run.note({ title: data.title })
    }
  }
}
