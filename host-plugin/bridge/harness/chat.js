/** Adding a message of dsh-baton's own to a session's chat, without starting a turn or making one go on. */

/** @import { Agent, Session, SessionEvent } from './types.js' */
import { randomUUID } from 'node:crypto'

/**
 * What waits for each session's open step to end. A message between a tool call and its result would spoil the history.
 * @type {WeakMap<Session, object[]>}
 */
const held = new WeakMap()

/**
 * @param {string} text
 * @param {string} [runId]
 */
export function ownMessage(text, runId) {
  const source = { kind: 'user', baton: { sender: 'dsh-baton', ...(runId && { run: runId }) } }
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
}

/**
 * @param {Agent} agent
 * @param {string} runId
 * @param {string} text
 */
export function addToChat({ session }, runId, text) {
  const message = ownMessage(text, runId)
  const waiting = held.get(session)
  if (waiting) waiting.push(message)
  else append(session, message)
}

/**
 * @param {Session} session
 * @param {SessionEvent} event
 */
export async function followSteps(session, { type }) {
  if (type === 'step/start') held.set(session, [])
  if (type !== 'step/end') return
  const waiting = held.get(session) ?? []
  held.delete(session)
  // Not from within Harness's own append.
  await Promise.resolve()
  for (const message of waiting) append(session, message)
}

/** @type {(session: Session, message: object) => void} */
const append = (session, message) => session.append('user/message', message, { surfaceOp: 'append' })
