/** Standing between Harness and its tools: evidence before a tool runs, and the approvals and questions it raises. */

/** @import { Answer, Ask } from '../runs/requests.js' */
/** @import { Owners } from './events.js' */
/** @import { Agent, Harness, SessionEvent } from './types.js' */
import { isAbsolute, sep } from 'node:path'
import { asOnDisk } from '../home.js'
import { forgetBlocked, noteDenied } from '../runs/denials.js'
import { openRequest } from '../runs/requests.js'
import { targetOf } from './commands.js'
import { describeCall } from './journal.js'

/** @typedef {{ agent?: Agent, signal?: AbortSignal }} Prompt */

/**
 * @typedef {object} Question
 * @property {string} id
 * @property {string} question
 * @property {string} [detail]
 * @property {{ label: string }[]} [options]
 * @property {boolean} [multiSelect]
 * @property {{ kind: string, approve: string, reject?: string, subject?: { name: string } }} [intent] With labels.
 */

export class ToolGate {
  /** The calls under way, by id. @type {Map<string, { name: string, arguments: unknown }>} */
  #calls = new Map()
  /** Undecided approvals, by Harness's id. @type {Map<string, { tool: string, callId: string }>} */
  #asked = new Map()
  /** The calls whose approval a person or the caller saw and decided. @type {Set<string>} */
  #attended = new Set()

  /**
   * @param {Harness} harness
   * @param {boolean} isEngine
   * @param {(agentId?: string) => Owners | undefined} ownersOf
   */
  constructor(harness, isEngine, ownersOf) {
    this.harness = harness
    this.isEngine = isEngine
    this.ownersOf = ownersOf
  }

  /** @returns {(() => void)[]} What stops each listener. */
  intercept() {
    const { root } = this.harness
    // Harness's own listeners never pass a request on, so ours have to come first.
    const first = { prepend: true }
    return [
      root.on('tools/pre-execute', (call, next) => this.#beforeTool(call).then(() => next()), first),
      root.on('tools/result', call => void this.#calls.delete(call.callId)),
      ...['fs/write-intent', 'fs/edit-intent', 'fs/delete-intent'].map(name =>
        root.on(name, (target, call, next) => this.#beforeWrite(target, call).then(() => next()), first)),
      root.on('approval/request', (prompt, next) => this.#approvalWithEvidence(prompt, next), first),
      root.on('user-questions/request', (prompt, next) => this.#questions(prompt, next), first),
    ]
  }

  /**
   * Refusals are counted from the log, because a sub-agent's never reach a listener.
   * @param {Owners} owners
   * @param {SessionEvent} event
   */
  logged({ runs }, { type, data }) {
    if (type === 'approval/asked') this.#asked.set(data.id, { tool: data.toolName, callId: data.callId })
    const asked = type === 'approval/decided' && this.#asked.get(data.id)
    if (!asked) return
    this.#asked.delete(data.id)
    const unattended = !this.#attended.delete(asked.callId) || undefined
    const call = this.#calls.get(asked.callId)
    if (call && data.outcome !== 'cancelled') {
      for (const run of runs) forgetBlocked(run, targetOf(call.name, call.arguments))
    }
    if (data.outcome !== 'rejected' && data.outcome !== 'unavailable') return
    const command = this.#commandOf(asked.callId)
    for (const run of runs) noteDenied(run, { tool: asked.tool, command, unattended })
  }

  /** @param {{ agent?: Agent, callId: string, name: string, arguments: unknown }} call */
  async #beforeTool(call) {
    const owners = this.ownersOf(call.agent?.id)
    if (!owners) return
    this.#calls.set(call.callId, call)
    await owners.session.beforeTool(owners.runs, call)
  }

  /**
   * @param {unknown} target
   * @param {{ agent?: Agent } | undefined} call
   */
  async #beforeWrite(target, call) {
    for (const run of this.ownersOf(call?.agent?.id)?.runs ?? []) {
      await run.evidence?.beforeWrite(this.harness.fs.processPath(target))
    }
  }

  /**
   * An approval lets even a read-only run write.
   * @param {Prompt & { toolName: string, callId: string, reason?: string }} prompt
   * @param {() => Promise<string>} next
   */
  async #approvalWithEvidence(prompt, next) {
    const outcome = await this.#approval(prompt, next)
    const runs = outcome.startsWith('allowed') ? (this.ownersOf(prompt.agent?.id)?.runs ?? []) : []
    await Promise.all(runs.map(run => run.evidence?.begin()))
    return outcome
  }

  /**
   * @param {Prompt & { toolName: string, callId: string, reason?: string }} prompt
   * @param {() => Promise<string>} next
   */
  async #approval(prompt, next) {
    const { toolName: tool, callId } = prompt
    // The same command does something else in another folder.
    const { workdir } = Object(this.#calls.get(callId)?.arguments)
    const reason = workdir ? `to run in ${workdir}; ${prompt.reason ?? ''}` : prompt.reason
    const command = this.#commandOf(callId)
    if (this.ownersOf(prompt.agent?.id)) this.#attended.add(callId)
    return this.#ask(prompt, next, { kind: 'approval', tool, command, cwd: this.#folderOf(prompt), reason }, answer => {
      if (answer.unattended) this.#attended.delete(callId)
      return answer.approve ? 'allowed-once' : 'rejected'
    })
  }

  /**
   * @param {Prompt & { questions: Question[] }} prompt
   * @param {() => Promise<object>} next
   */
  #questions(prompt, next) {
    if (prompt.questions.some(isPermission)) return this.#permissions(prompt, next)
    const questions = prompt.questions.map(({ id, question, detail, options, multiSelect }) => ({
      id, question, detail, options: options?.map(({ label }) => label), multiple: multiSelect || undefined,
    }))
    return this.#ask(prompt, next, { kind: 'question', questions }, ({ answers }) => {
      if (answers) return { answers: questions.map((question, index) => choiceOf(question, answers[index])) }
      for (const run of this.ownersOf(prompt.agent?.id)?.runs ?? []) {
        noteDenied(run, { tool: 'ask_user_question', question: questions[0].question })
      }
      throw new Error('Nobody will answer. Decide for yourself, and say in your reply what you assumed.')
    })
  }

  /**
   * Questions that grant a permission are an approval, which no model may give. It is never given for good, and any
   * plain question beside them stays unanswered.
   * @param {Prompt & { questions: Question[] }} prompt
   * @param {() => Promise<object>} next
   */
  #permissions(prompt, next) {
    const permissions = prompt.questions.filter(isPermission)
    const tool = permissions[0].intent?.subject?.name ?? 'permission'
    const reason = permissions.map(({ question, detail }) => [question, detail].filter(Boolean).join(' ')).join('\n')
    return this.#ask(prompt, next, { kind: 'approval', tool, reason }, ({ approve, unattended }) => {
      for (const run of approve ? [] : (this.ownersOf(prompt.agent?.id)?.runs ?? [])) {
        noteDenied(run, { tool, question: permissions[0].question, unattended })
      }
      const answers = prompt.questions.map(question => {
        const label = isPermission(question) && question.intent?.[approve ? 'approve' : 'reject']
        return { id: question.id, selected: label ? [label] : [] }
      })
      return { answers }
    })
  }

  /**
   * Puts a request to the run's caller and, in a window, on Harness's own card. The first answer wins.
   * @template T
   * @param {Prompt} prompt
   * @param {() => Promise<T>} next
   * @param {Ask} ask
   * @param {(answer: Answer) => T} translate
   */
  async #ask(prompt, next, ask, translate) {
    const owners = this.ownersOf(prompt.agent?.id)
    if (!owners?.runs.length || owners.child) return next()
    const answered = new AbortController()
    // The card goes away only when the signal on the request itself fires.
    const closed = (prompt.signal = AbortSignal.any([answered.signal, ...(prompt.signal ? [prompt.signal] : [])]))
    const ours = openRequest(owners.session, ask, closed).then(answer => {
      closed.throwIfAborted()
      return translate(answer)
    })
    // If `next` threw before the race began, nobody would hear `ours` reject.
    const onCard = async () => next()
    try {
      return await Promise.race(this.isEngine ? [ours] : [ours, onCard()])
    } finally {
      answered.abort()
    }
  }

  /**
   * The folder that a call would act in. The worker may have left the one in which its session began.
   * @param {Prompt & { callId?: string }} prompt
   */
  #folderOf({ agent, callId = '' }) {
    if (!agent) return undefined
    const { workdir = '' } = Object(this.#calls.get(callId)?.arguments)
    const current = this.harness.workingDirectory.get(agent.session)
    // Joined as text, as Harness does it, since `link/..` is not the folder that holds the link.
    return asOnDisk(isAbsolute(workdir) ? workdir : `${current}${sep}${workdir}`)
  }

  /** @param {string} callId */
  #commandOf(callId) {
    const call = this.#calls.get(callId)
    return call && describeCall(call.name, call.arguments)
  }
}

/** @param {Question} question */
const isPermission = ({ intent }) => intent?.kind === 'approval'

/**
 * An answer in Harness's form: the options that it names, or else free text.
 * @param {{ id: string, options?: string[], multiple?: boolean }} question
 * @param {string} answer
 */
function choiceOf({ id, options = [], multiple }, answer) {
  /** @param {string} text */
  const named = text => options.find(option => option.toLowerCase() === text.trim().toLowerCase())
  const selected = (multiple && !named(answer) ? answer.split(',') : [answer]).map(named)
  return selected.every(Boolean) ? { id, selected } : { id, selected: [], custom: answer }
}
