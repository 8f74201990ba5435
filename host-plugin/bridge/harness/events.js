/** Translating Harness's events for the tracker of the session that they concern. */

/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { Run } from '../runs/run.js' */
/** @import { SessionRuns } from '../runs/session.js' */
/** @import { Tracker } from '../runs/tracker.js' */
/** @import { Agent, Harness, Message, SessionEvent } from './types.js' */
import { once } from 'node:events'
import { clip, textOf } from '../text.js'
import { superiorsOf } from './releases.js'
import { pendingMessages } from './stop.js'
import { outcomeOf } from './turn-outcome.js'
import { workerOf } from './worker.js'

const GOAL = 'goal'
const MAX_LABEL_CHARS = 200
const MAX_EDITED_CHARS = 1000

/**
 * Whose work an agent is doing; `child` if it is a sub-agent.
 * @typedef {{ session: SessionRuns, runs: Run[], child?: string }} Owners
 */

export class Events {
  /** The session of each sub-agent at work. @type {Map<string, SessionRuns>} */
  #children = new Map()
  /** A job's notice does not name the job, but comes straight after its end. @type {string | undefined} */
  #settledJob
  /** The sessions whose open turn will fail, as a reply in it was cut off. @type {Set<string>} */
  #cut = new Set()
  /** Harness edits a queued message by discarding it and inserting it again. @type {Message | undefined} */
  #lastDiscarded

  /**
   * @param {Harness} harness
   * @param {ActiveRuns} active
   * @param {(error: unknown) => void} warn
   */
  constructor(harness, active, warn) {
    this.harness = harness
    this.active = active
    this.warn = warn
  }

  /**
   * @param {string | undefined} agentId
   * @returns {Owners | undefined}
   */
  ownersOf(agentId = '') {
    const child = this.#children.has(agentId) ? agentId : undefined
    const session = this.#children.get(agentId) ?? this.active.session(agentId)
    return session && { session, child, runs: session.owners(child) }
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
    const session = this.active.session(agent.id)
    if (session?.worker === workerOf(this.harness, agent)) this.active.interrupt(session)
  }

  /** @param {Agent} agent */
  statusChanged(agent) {
    if (!this.active.session(agent.id)) return
    const mark = () => this.active.session(agent.id)?.checkIdle()
    // An agent that is compacting calls itself idle, yet starts its queue afterwards.
    if (agent.status === 'idle') agent.whenIdle().then(mark, mark)
    else mark()
  }

  /**
   * @param {Agent} agent
   * @param {Message} message
   */
  inserted(agent, message) {
    const { id, source } = message
    const before = this.#lastDiscarded
    this.#lastDiscarded = undefined
    if (before?.id === id && textOf(before.content) !== textOf(message.content)) this.#edited(agent, message)
    const from = source.kind === 'tool-jobs' ? this.#settledJob : source.kind === 'goal' ? GOAL : source.senderSessionId
    this.#track(agent.id, tracker => tracker.inserted(id, from))
  }

  /**
   * @param {Agent} agent
   * @param {Message} message
   */
  claimed(agent, { id, source }) {
    this.#track(agent.id, tracker => {
      if (source.kind === 'user' && !source.baton) {
        for (const run of tracker.owners()) run.note({ human_interjections: (run.record.human_interjections ?? 0) + 1 })
      }
      tracker.claimed(id)
      tracker.runs.get(id)?.start()
      // The others first, so that they give up what a turn can have only once.
      for (const run of tracker.runs.values()) if (!tracker.turn.has(run)) run.turnIs(false)
      for (const run of tracker.turn) run.turnIs(true)
    })
  }

  /**
   * @param {Agent} agent
   * @param {Message} message
   */
  discarded(agent, message) {
    this.#lastDiscarded = message.source.baton && message
    this.#track(agent.id, tracker => tracker.discarded(message.id))
  }

  /** @param {Agent} agent */
  replyCut(agent) {
    if (this.active.session(agent.id)) this.#cut.add(agent.id)
  }

  /**
   * @param {Agent} agent
   * @param {AbortSignal} signal
   */
  async turnStopping(agent, signal) {
    const session = this.active.session(agent.id)
    if (!session || signal.aborted || this.#cut.has(agent.id) || agent.inbox.nextStep.length) return
    const aborted = once(signal, 'abort').then(() => outcomeOf({ kind: 'aborted', reason: signal.reason }))
    await session.beforeTurnEnds(aborted)
  }

  /** @param {{ id: string, parentSessionId?: string }} started */
  childStarted(started) {
    const childId = started.id
    const candidates = superiorsOf(this.harness, started).flatMap(id => this.ownersOf(id) ?? [])
    const owners = candidates.find(({ runs }) => runs.length) ?? candidates[0]
    if (!owners) return
    this.#children.set(childId, owners.session)
    owners.session.track(tracker => tracker.workStarted(childId, { kind: 'subagent', label: childId }, owners.child))
  }

  /** @param {string} childId */
  childEnded(childId) {
    const session = this.#children.get(childId)
    this.#children.delete(childId)
    session?.track(tracker => tracker.workEnded(childId))
  }

  /** @param {string} sessionId */
  goalChanged(sessionId) {
    this.#track(sessionId, tracker => {
      const agent = this.harness.agents.get(sessionId)
      const goal = agent && this.harness.goals?.get(agent)
      const continues = goal?.phase === 'active' && goal.activation === 'armed'
      if (continues) tracker.workStarted(GOAL, { kind: 'goal', label: clip(goal.objective, MAX_LABEL_CHARS) })
      else tracker.workEnded(GOAL)
    })
  }

  /**
   * @param {Owners} owners
   * @param {SessionEvent} event
   */
  logged({ session, child }, { type, data }) {
    if (type === 'subagent/catalog' && data.label) {
      session.track(tracker => tracker.workNamed(data.childId, clip(data.label, MAX_LABEL_CHARS)))
    }
    // A sub-agent's turns and jobs end with it, so they hold nothing up by themselves.
    if (child) return
    if (type === 'job/registered') {
      const label = clip(data.label, MAX_LABEL_CHARS)
      session.track(tracker => tracker.workStarted(data.jobId, { kind: 'job', label, call: data.toolCall?.callId }))
    } else if (type === 'job/settled') {
      this.#settledJob = data.jobId
      // Its notice has to find it still there.
      queueMicrotask(() => session.track(tracker => tracker.workEnded(data.jobId)))
    } else if (type === 'turn/end') {
      this.#cut.delete(session.worker.id)
      const isArchived = this.harness.workspaceRegistry.archivedSessionIds.includes(session.worker.id)
      session.track(tracker => tracker.turnEnded(outcomeOf(data.reason, isArchived)))
    }
  }

  /**
   * A person has rewritten a message of ours in the queue, so the sender is told, and so is the caption in the chat.
   * @param {Agent} agent
   * @param {Message} message
   */
  #edited(agent, message) {
    const { id, content, source } = message
    if (!source.baton) return
    this.active.run(source.baton.run ?? id)?.note({ edited_message: clip(textOf(content), MAX_EDITED_CHARS) })
    const marked = { ...message, source: { ...source, baton: { ...source.baton, edited: true } } }
    // Not from within Harness's own change of the queue.
    Promise.resolve().then(() => agent.inbox.replace(id, marked)).catch(this.warn)
  }

  /**
   * @param {string} sessionId
   * @param {(tracker: Tracker<Run>) => unknown} apply
   */
  #track(sessionId, apply) {
    this.active.session(sessionId)?.track(apply)
  }
}
