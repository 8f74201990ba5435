/**
 * Where Harness's releases differ. Each function tests for a feature, never for a version, and has the newer form
 * first. `tests/support/newer-harness.js` gives the pinned Harness the newer forms.
 */

/** @import { Agent, Context, Harness, Header, Selection, Session } from './types.js' */
import { statSync } from 'node:fs'

/**
 * Where the symbol exists, reading `root` throws.
 * @param {Context} ctx
 * @returns {Context}
 */
export const rootOf = ctx => Reflect.get(ctx, Symbol.for('cordis.root')) ?? ctx.root

/**
 * The model that an agent will call next, unless it just follows the default.
 * @param {Harness} harness
 * @param {Agent} agent
 */
export const selectionOf = (harness, agent) =>
  agent.model ? agent.model.current() : harness.sessionController.agents.selectionFor?.(agent).current

/**
 * The controller's public `selectModel` would also overwrite the user's default.
 * @param {Harness} harness
 * @param {Agent} agent
 * @param {Selection} selection
 */
export function selectModel(harness, agent, selection) {
  const { agents } = harness.sessionController
  if (agent.model) agent.model.select(selection)
  else if (agents.selectForNextRequest) agents.selectForNextRequest(agent, selection)
  else throw new Error("this Harness has no way to choose one session's model; send the message without a model")
}

/**
 * What a loaded agent starts with. Where the controller keeps each agent's selection, an effort here would override it.
 * @param {Harness} harness
 */
export function agentOptions({ agentDefaultModel, sessionController }) {
  const selection = agentDefaultModel.currentSelection()
  return sessionController.agents.selectionFor ? { provider: selection.provider, model: selection.model } : selection
}

/**
 * @param {Harness} harness
 * @param {Session} session
 */
export const presetOf = ({ agentPresets, sessionController }, session) =>
  agentPresets.presetForSession?.(session) ?? sessionController.agents.presetForSession?.(session)

/**
 * The agents that a sub-agent may be working for, nearest first. It can outlive its creator, and be resumed without it.
 * @param {Harness} harness
 * @param {{ id: string, parentSessionId?: string }} started
 */
export function superiorsOf({ agents, subagents }, { id, parentSessionId }) {
  const child = agents.get(id)
  const parent = parentSessionId ?? child?.session.header.parentSession
  return [parent, agents.currentInitiator()?.id, child && subagents.rootOf?.(child).id]
}

/**
 * Has Harness end an agent's sub-agents at any depth.
 * @param {Harness} harness
 * @param {Agent} agent
 * @returns {Promise<boolean>} False if it has no call for that.
 */
export async function drainChildren({ subagents }, agent) {
  if (!subagents.listChildren || !subagents.drainChildren) return false
  const children = await subagents.listChildren(agent.id)
  await subagents.drainChildren(agent, children.map(({ id }) => id))
  return true
}

/**
 * When a session last changed, as far as its store tells: one that is a database has no file for it.
 * @param {Harness} harness
 * @param {Header} header
 */
export function lastChangeOf({ sessionPersistence }, header) {
  const path = sessionPersistence.locate?.(header)?.path
  return path ? statSync(path, { throwIfNoEntry: false })?.mtimeMs : undefined
}
