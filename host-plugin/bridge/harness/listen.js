/** Listening to Harness, and handing each event to the parts that follow it. */

/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { Harness } from './types.js' */
import { followSteps } from './chat.js'
import { CommandWatch } from './commands.js'
import { Events } from './events.js'
import { Journal } from './journal.js'
import { Retries } from './retries.js'
import { ToolGate } from './tools.js'

/**
 * Listens until the result is called.
 * @param {Harness} harness
 * @param {{ active: ActiveRuns, isEngine: boolean, warn: (error: unknown) => void }} given
 */
export function listenToHarness(harness, { active, isEngine, warn }) {
  const events = new Events(harness, active, warn)
  const journal = new Journal()
  const commands = new CommandWatch(harness)
  const retries = new Retries(agentId => events.ownersOf(agentId))
  const gate = new ToolGate(harness, isEngine, agentId => events.ownersOf(agentId))
  const { root } = harness
  /** @type {(name: string, listener: (...args: any[]) => void) => () => void} */
  const on = (name, listener) =>
    root.on(name, (...args) => {
      // A fault here must not fail the turn that is being watched.
      try {
        listener(...args)
      } catch (error) {
        warn(error)
      }
    })
  /** @type {(() => void) | undefined} */
  let stopTurnEnds
  // Ours has to come last, because another listener, such as the user's Stop hook, may make the turn go on.
  const listenToTurnEnds = () => {
    stopTurnEnds?.()
    stopTurnEnds = root.on('agent/turn-stopping', ({ agent, signal }) => events.turnStopping(agent, signal).catch(warn))
  }
  const stops = [
    () => stopTurnEnds?.(),
    on('session/event', (session, event) => {
      const owners = events.ownersOf(session.id)
      if (!owners) return
      if (event.type === 'turn/start') listenToTurnEnds()
      journal.logged(owners, event)
      gate.logged(owners, event)
      events.logged(owners, event)
      retries.logged(session.id, event)
      followSteps(session, event).catch(warn)
      commands.logged(owners, event)
    }),
    root.on('tools/execute', (call, next) => {
      const owners = events.ownersOf(call.agent?.id)
      if (owners) commands.calling(owners, call)
      return next()
    }),
    on('tools/result', (call, result) => {
      const owners = events.ownersOf(call.agent?.id)
      owners?.session.track(tracker => tracker.callReturned(call.callId))
      commands.returned(owners, call, result)
    }),
    on('agent/assistant-stream', ({ agent, frame }) => {
      const owners = events.ownersOf(agent.id)
      if (!owners) return
      retries.streamed(agent.id, frame)
      if (!frame.chunk) return
      journal.streamed(owners, frame.chunk)
      // The first snapshot is taken while the model still writes the call. The tool itself meets any failure.
      const { type, name } = frame.chunk
      if (type === 'tool-call-delta' && name) owners.session.beforeTool(owners.runs, { name }).catch(() => {})
      if (frame.chunk.type === 'finish' && frame.chunk.reason?.kind === 'max-tokens') events.replyCut(agent)
    }),
    on('agent/created', ({ agent }) => events.created(agent)),
    on('agent/disposed', ({ agent }) => events.disposed(agent)),
    on('agent/status', ({ agent }) => events.statusChanged(agent)),
    on('agent/inbox/inserted', ({ agent, message }) => events.inserted(agent, message)),
    on('agent/inbox/claimed', ({ agent, message }) => events.claimed(agent, message)),
    on('agent/inbox/discarded', ({ agent, message }) => events.discarded(agent, message)),
    on('subagent/start', started => events.childStarted(started)),
    on('subagent/end', ({ id }) => events.childEnded(id)),
    on('goal/changed', ({ agent }) => events.goalChanged(agent.id)),
    on('goal/activation-changed', ({ sessionId }) => events.goalChanged(sessionId)),
    ...gate.intercept(),
    retries.intercept(harness),
  ]
  return () => stops.forEach(stop => stop())
}
