/** Which sessions are delegated: those that have ever had a message of ours, and their sub-agents. */

/** @import { Harness, Message, Session } from './types.js' */
import { join } from 'node:path'
import { contains } from '../home.js'
import { superiorsOf } from './releases.js'

/** @type {WeakMap<Session, boolean>} */
const known = new WeakMap()

/**
 * Notes our messages as they arrive, which is before the log has them, until the result is called.
 * @param {Harness} harness
 */
export const noteDelegations = ({ root }) =>
  root.on('agent/inbox/inserted', ({ agent, message }) => {
    if (message.source.baton) known.set(agent.session, true)
  })

/**
 * @param {Harness} harness
 * @param {Session} session
 */
export function isDelegated(harness, session) {
  const top = topOf(harness, session)
  if (!known.has(top)) known.set(top, messagesOf(top).some(message => message.source?.baton))
  return Boolean(known.get(top))
}

/**
 * Whether a folder is one that only tasks work in: a worktree, or `scratch`.
 * @param {string} home
 * @param {string} folder
 */
export const isTaskFolder = (home, folder) => ['worktrees', 'scratch'].some(name => contains(join(home, name), folder))

/**
 * The nearest loaded session that a sub-agent works for. It can outlive the one that started it.
 * @param {Harness} harness
 * @param {Session} session
 */
export function parentOf(harness, { id, header }) {
  if (header.origin !== 'subagent') return undefined
  const superiors = superiorsOf(harness, { id }).filter(other => other !== id)
  return superiors.map(other => harness.agents.get(other ?? '')?.session).find(Boolean)
}

/**
 * The session that a sub-agent works for in the end; any other session is its own.
 * @param {Harness} harness
 * @param {Session} session
 * @returns {Session}
 */
export function topOf(harness, session) {
  const chain = [session]
  for (let next; (next = parentOf(harness, chain[0])) && !chain.includes(next); ) chain.unshift(next)
  return chain[0]
}

/**
 * The whole log if this Harness still gives it at once, since compaction takes messages out of the model's history.
 * @param {Session} session
 * @returns {Message[]}
 */
const messagesOf = session =>
  session.snapshotEvents?.().flatMap(({ type, data }) => (type === 'user/message' ? [data] : [])) ??
  session.deriveMessages()
