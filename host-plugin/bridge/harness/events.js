/** Listening to Harness, and translating its events for the tracker of the session that they concern. */

/** @import { Bridge } from '../index.js' */
/** @import { Lane } from '../runs/lane.js' */
/** @import { Run } from '../runs/run.js' */
/** @import { Outcome } from '../runs/tracker.js' */
/** @import { Agent, Message, SessionEvent } from './types.js' */
import { INTERRUPTED } from '../runs/ledger.js'
import { clip } from '../text.js'
import { Journal } from './journal.js'
import { pendingMessages } from './stop.js'
import { ToolGate } from './tools.js'

const GOAL = 'goal'
const MAX_LABEL_CHARS = 200

/**
 * Listens until the result is called.
 * @param {Bridge} bridge
 */
export function listenToHarness(bridge) {
  const events = new Events(bridge)
  const journal = new Journal()
  const gate = new ToolGate(bridge, agentId => events.placeOf(agentId))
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
    on('session/event', (session, event) => {
      const place = events.placeOf(session.id)
      if (!place) return
      journal.logged(place, event)
      gate.logged(place, event)
      events.logged(place, event)
    }),
    on('agent/assistant-stream', ({ agent, frame }) => {
      const place = frame.chunk && events.placeOf(agent.id)
      if (place) journal.streamed(place, frame.chunk)
    }),
    on('agent/created', ({ agent }) => events.created(agent)),
    on('agent/disposed', ({ agent }) => events.disposed(agent)),
    on('agent/status', ({ agent }) => events.statusChanged(agent)),
    on('agent/inbox/inserted', ({ agent, message }) => events.inserted(agent, message)),
    on('agent/inbox/claimed', ({ agent, message }) => events.claimed(agent, message)),
    on('agent/inbox/discarded', ({ agent, message }) => events.discarded(agent, message)),
    on('subagent/start', ({ id }) => events.childStarted(id)),
    on('subagent/end', ({ id }) => events.childEnded(id)),
    on('goal/changed', ({ agent }) => events.goalChanged(agent.id)),
    on('goal/activation-changed', ({ sessionId }) => events.goalChanged(sessionId)),
    ...gate.intercept(),
  ]
  return () => stops.forEach(stop => stop())
}

/** @typedef {{ lane: Lane, runs: Run[], child?: string }} Place Whose work an agent is doing; `child` if it is a sub-agent. */

class Events {
  /** The lane of each sub-agent at work. @type {Map<string, Lane>} */
  #children = new Map()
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
  created(agent) {
    for (const { id, source } of pendingMessages(agent)) if (source.baton) agent.inbox.remove(id)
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
      if (continues) tracker.workStarted(GOAL, { kind: 'goal', label: clip(goal.objective, MAX_LABEL_CHARS) })
      else tracker.workEnded(GOAL)
    })
  }

  /**
   * @param {Place} place
   * @param {SessionEvent} event
   */
  logged({ lane, child }, { type, data }) {
    const { tracker, agent } = lane
    const named = type === 'subagent/catalog' && tracker.work.get(data.childId)
    if (named && data.label) named.label = clip(data.label, MAX_LABEL_CHARS)
    // A sub-agent's turns and jobs end with it, so they hold nothing up by themselves.
    if (child) return
    if (type === 'job/registered') {
      tracker.workStarted(data.jobId, { kind: 'job', label: clip(data.label, MAX_LABEL_CHARS) })
    } else if (type === 'job/settled') {
      this.#settledJob = data.jobId
      // Its notice has to find it still there.
      queueMicrotask(() => this.#change(agent.id, () => tracker.workEnded(data.jobId)))
    } else if (type === 'turn/end') {
      this.#change(agent.id, () => tracker.turnEnded(outcomeOf(data.reason)))
    }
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
      return failed(
        'aborted',
        `Harness stopped the turn (${JSON.stringify(reason)}); check that you are still signed in`,
      )
    case 'blocked':
      return failed('blocked', 'Harness refused to start the turn; the session may have been archived')
    case 'max-tokens':
      return failed('max_tokens', "the reply was cut off at the model's output limit; ask the session to continue")
    default:
      return failed(error?.code ?? kind, error?.message ?? `the turn ended with ${kind}`)
  }
}
