/** Harness's events, translated for the tracker and the runs of the session that they concern. */

/** @import { Bridge } from '../index.js' */
/** @import { Lane } from '../runs/lane.js' */
/** @import { Run } from '../runs/run.js' */
/** @import { Outcome } from '../runs/tracker.js' */
/** @import { Agent, Message, Session, SessionEvent } from './types.js' */
import { INTERRUPTED } from '../runs/ledger.js'
import { clip, textOf } from '../text.js'
import { Prompts, describeCall } from './prompts.js'

const GOAL = 'goal'
const MAX_LOGGED_CHARS = 8000

/**
 * Listens until the result is called.
 * @param {Bridge} bridge
 */
export function listenToHarness(bridge) {
  const events = new Events(bridge)
  const prompts = new Prompts(bridge, agentId => events.placeOf(agentId))
  const { root } = bridge.harness
  /** @type {(name: string, listener: (...args: any[]) => void) => () => void} */
  const on = (name, listener) =>
    root.on(name, (...args) => {
      // A fault here must not fail the turn that is being watched.
      try {
        listener(...args)
      } catch (error) {
        bridge.warn(error)
      }
    })
  const stops = [
    on('session/event', (session, event) => events.logged(session, event)),
    on('session/event', (session, event) => prompts.logged(session, event)),
    on('agent/created', ({ agent }) => events.created(agent)),
    on('agent/disposed', ({ agent }) => events.disposed(agent)),
    on('agent/status', ({ agent }) => events.statusChanged(agent)),
    on('agent/inbox/inserted', ({ agent, message }) => events.inserted(agent, message)),
    on('agent/inbox/claimed', ({ agent, message }) => events.claimed(agent, message)),
    on('agent/inbox/discarded', ({ agent, message }) => events.discarded(agent, message)),
    on('agent/assistant-stream', ({ agent, frame }) => events.streamed(agent, frame.chunk)),
    on('subagent/start', ({ id }) => events.childStarted(id)),
    on('subagent/end', ({ id }) => events.childEnded(id)),
    on('goal/changed', ({ agent }) => events.goalChanged(agent.id)),
    on('goal/activation-changed', ({ sessionId }) => events.goalChanged(sessionId)),
    ...prompts.intercept(),
  ]
  return () => stops.forEach(stop => stop())
}

/** @typedef {{ lane: Lane, runs: Run[], child?: string }} Place Whose work an agent is doing; `child` if it is a sub-agent. */

class Events {
  /** The lane of each sub-agent at work. @type {Map<string, Lane>} */
  #children = new Map()
  /** Commands that have not exited, by job id. @type {Map<string, { command: string, exit?: number }>} */
  #commands = new Map()
  /** A job's notice does not name the job, but comes straight after its end. @type {string | undefined} */
  #settledJob

  /** @param {Bridge} bridge */
  constructor({ harness, desk }) {
    this.harness = harness
    this.desk = desk
  }

  /**
   * @param {string | undefined} agentId
   * @returns {Place | undefined}
   */
  placeOf(agentId = '') {
    const child = this.#children.has(agentId) ? agentId : undefined
    const lane = this.#children.get(agentId) ?? this.desk.lanes.get(agentId)
    return lane && { lane, child, runs: lane.tracker.owners(child) }
  }

  /**
   * A queue survives a crash, but the runs in it are final by now, and a final run never starts.
   * @param {Agent} agent
   */
  created({ inbox }) {
    for (const { id, source } of [...inbox.nextStep, ...inbox.nextTurn]) if (source.baton) inbox.remove(id)
  }

  /** @param {Agent} agent */
  disposed(agent) {
    const lane = this.desk.lanes.get(agent.id)
    if (lane?.agent === agent) this.desk.interrupt(lane)
  }

  /** @param {Agent} agent */
  statusChanged(agent) {
    if (!this.desk.lanes.has(agent.id)) return
    const mark = () => this.#change(agent.id, ({ tracker }) => (tracker.idle = agent.status === 'idle'))
    // An agent that is compacting calls itself idle, yet starts its queue afterwards.
    if (agent.status === 'idle') agent.whenIdle().then(mark, mark)
    else mark()
  }

  /**
   * @param {Agent} agent
   * @param {Message} message
   */
  inserted(agent, { id, source }) {
    const from = source.kind === 'tool-jobs' ? this.#settledJob : source.kind === 'goal' ? GOAL : source.senderSessionId
    this.#change(agent.id, ({ tracker }) => tracker.inserted(id, from))
  }

  /**
   * @param {Agent} agent
   * @param {Message} message
   */
  claimed(agent, { id, source }) {
    this.#change(agent.id, ({ tracker }) => {
      if (source.kind === 'user' && !source.baton) {
        for (const { record } of tracker.owners()) record.human_interjections = (record.human_interjections ?? 0) + 1
      }
      tracker.claimed(id)
      tracker.runs.get(id)?.terms.onStart()
    })
  }

  /**
   * @param {Agent} agent
   * @param {Message} message
   */
  discarded(agent, { id }) {
    this.#change(agent.id, ({ tracker }) => tracker.discarded(id))
  }

  /**
   * @param {Agent} agent
   * @param {{ type: string, text?: string, block?: { type: string, text: string } }} [chunk]
   */
  streamed(agent, chunk) {
    const place = chunk && this.placeOf(agent.id)
    for (const run of place?.runs ?? []) {
      run.stream(chunk?.type === 'text-delta' && !place?.child ? String(chunk.text) : '')
      if (chunk?.type !== 'block-end' || chunk.block?.type !== 'text') continue
      if (!place?.child) run.draft = ''
      run.log({ type: 'text', text: chunk.block.text, agent: place?.child })
    }
  }

  /** @param {string} childId */
  childStarted(childId) {
    const { agents } = this.harness
    const place = this.placeOf(agents.get(childId)?.session.header.parentSession ?? agents.currentInitiator()?.id)
    if (!place) return
    this.#children.set(childId, place.lane)
    place.lane.tracker.workStarted(childId, { kind: 'subagent', label: childId }, place.child)
    place.lane.review()
  }

  /** @param {string} childId */
  childEnded(childId) {
    const lane = this.#children.get(childId)
    this.#children.delete(childId)
    lane?.tracker.workEnded(childId)
    lane?.review()
  }

  /** @param {string} sessionId */
  goalChanged(sessionId) {
    this.#change(sessionId, ({ agent, tracker }) => {
      const goal = this.harness.goals?.get(agent)
      const continues = goal?.phase === 'active' && goal.activation === 'armed'
      if (continues) tracker.workStarted(GOAL, { kind: 'goal', label: clip(goal.objective, 200) })
      else tracker.workEnded(GOAL)
    })
  }

  /**
   * @param {Session} session
   * @param {SessionEvent} event
   */
  logged(session, { type, data }) {
    if (type === 'job/settled') this.#jobSettled(session.id, data)
    const place = this.placeOf(session.id)
    if (!place) return
    const { lane, runs, child } = place
    switch (type) {
      case 'assistant/message': {
        const text = child ? '' : textOf(data.message.content)
        for (const run of runs) {
          if (data.usage) run.spend(data.usage)
          if (text.trim()) run.record.reply = text
        }
        return
      }
      case 'tool/call': {
        const text = clip(describeCall(data.arguments), MAX_LOGGED_CHARS)
        return runs.forEach(run => run.log({ type: 'tool_call', tool: data.name, text, agent: child }))
      }
      case 'tool/result': {
        const text = clip(textOf(data.message.content), MAX_LOGGED_CHARS)
        return runs.forEach(run => run.log({ type: 'tool_result', text, error: data.message.isError || undefined, agent: child }))
      }
      case 'job/registered':
        return this.#jobStarted(place, data)
      case 'subagent/catalog': {
        const work = lane.tracker.work.get(data.childId)
        if (work && data.label) work.label = clip(data.label, 200)
        return
      }
      case 'session/title':
        if (!child) for (const run of lane.tracker.runs.values()) run.record.title = data.title
        return
      case 'turn/end':
        if (!child) this.#change(session.id, ({ tracker }) => tracker.turnEnded(outcomeOf(data.reason)))
    }
  }

  /**
   * A command in the foreground is briefly a job too. A sub-agent's jobs end with it, so they hold nothing up.
   * @param {Place} place
   * @param {{ jobId: string, kind: string, label: string }} job
   */
  #jobStarted({ lane, runs, child }, { jobId, kind, label }) {
    const command = clip(label, 200)
    if (!child) lane.tracker.workStarted(jobId, { kind: 'job', label: command })
    if (kind !== 'bash' && kind !== 'pwsh') return
    const entry = { command }
    this.#commands.set(jobId, entry)
    for (const run of runs) run.ran(entry)
  }

  /**
   * @param {string} sessionId
   * @param {{ jobId: string, detail?: string }} job
   */
  #jobSettled(sessionId, { jobId, detail = '' }) {
    const entry = this.#commands.get(jobId)
    const exit = /exit code: (-?\d+)/.exec(detail)
    if (entry && exit) entry.exit = Number(exit[1])
    this.#commands.delete(jobId)
    this.#settledJob = jobId
    // Its notice has to find it still there.
    queueMicrotask(() => this.#change(sessionId, ({ tracker }) => tracker.workEnded(jobId)))
  }

  /**
   * @param {string} sessionId
   * @param {(lane: Lane) => unknown} apply
   */
  #change(sessionId, apply) {
    const lane = this.desk.lanes.get(sessionId)
    if (!lane) return
    lane.review()
    apply(lane)
  }
}

/**
 * @param {{ kind: string, reason?: { kind: string }, error?: { code?: string, message?: string } }} reason Why a turn ended.
 * @returns {Outcome}
 */
function outcomeOf({ kind, reason, error }) {
  /** @type {(code: string, message: string) => Outcome} */
  const failed = (code, message) => ({ state: 'failed', error: { code, message } })
  switch (kind) {
    case 'completed':
      return { state: 'completed' }
    case 'interrupted':
      return INTERRUPTED
    case 'aborted':
      if (reason?.kind === 'user') return { state: 'cancelled' }
      if (reason?.kind === 'disposed') return INTERRUPTED
      return failed('aborted', `Harness stopped the turn (${JSON.stringify(reason)}); check that you are still signed in`)
    case 'blocked':
      return failed('blocked', 'Harness refused to start the turn; the session may have been archived')
    case 'max-tokens':
      return failed('max_tokens', 'the reply was cut off at the model\'s output limit; ask the session to continue')
    default:
      return failed(error?.code ?? kind, error?.message ?? `the turn ended with ${kind}`)
  }
}
