/** After a merge has met a conflict, the session's next turn, sent or typed, catches its worktree up first. */

/** @import { CaughtUp } from '../runs/queue.js' */
/** @import { Worktrees } from '../runs/worktrees.js' */
/** @import { Agent, Harness, Message } from './types.js' */
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { callBinary } from '../binary.js'
import { messageOf } from '../errors.js'
import { describeConflicts, describeIncoming } from '../runs/catching-up.js'
import { nameOf, originOf } from '../runs/worktrees.js'
import { ownMessage } from './chat.js'

/** @typedef {{ kind: string, messages: object[] }} Decision */

/**
 * Listens until the result is called.
 * @param {Harness} harness
 * @param {{ home: string, worktrees: Worktrees, warn: (error: unknown) => void }} given
 */
export function catchUpAfterConflicts({ root }, { home, worktrees, warn }) {
  /** The agents whose open turn has been told of the conflicts. @type {WeakSet<Agent>} */
  const told = new WeakSet()
  /** @type {(verb: string, agent: Agent) => Promise<string>} */
  const ask = (verb, agent) =>
    callBinary({ binary: worktrees.binary, home, args: ['queue', verb, agent.session.header.cwd] })

  /** @param {Agent} agent */
  function hasConflict({ session: { header } }) {
    const name = header.origin !== 'subagent' && nameOf(home, header.cwd)
    return name && existsSync(join(home, 'worktrees', `${name}.git`, 'conflicts.json'))
  }

  /**
   * @param {Agent} agent
   * @returns {Promise<string>} What the worker has to know.
   */
  async function catchUp(agent) {
    const { cwd } = agent.session.header
    try {
      /** @type {CaughtUp} */
      const { incoming, conflicts } = JSON.parse(await ask('catch-up', agent))
      told.add(agent)
      return [...describeIncoming(incoming), ...describeConflicts(conflicts, originOf(home, cwd))].join('\n\n')
    } catch (error) {
      return `Your work conflicts with the project's present files, which could not be brought in: ${messageOf(error)}`
    }
  }

  /**
   * @param {{ agent: Agent, messages: Message[], step: number }} event
   * @param {() => Promise<Decision>} next
   */
  async function beforeStep({ agent, messages, step }, next) {
    if (step !== 1) return next()
    told.delete(agent)
    // A message within a run, as the queue sends, is no follow-up.
    const isFollowUp = messages.some(({ source }) => source.kind === 'user' && !source.baton?.run)
    const notice = isFollowUp && hasConflict(agent) ? await catchUp(agent) : ''
    const decision = await next()
    if (!notice || decision.kind !== 'enter') return decision
    return { ...decision, messages: [ownMessage(notice), ...decision.messages] }
  }

  /** @param {{ agent: Agent }} event */
  async function beforeTurnEnds({ agent }) {
    if (told.delete(agent)) await ask('resolved', agent).catch(warn)
  }

  const stops = [root.on('agent/pre-step', beforeStep), root.on('agent/turn-stopping', beforeTurnEnds)]
  return () => stops.forEach(stop => stop())
}
