/** Stopping all that a session is doing. */

/** @import { Agent, Harness } from './types.js' */
import { after } from '../timer.js'
import { drainChildren } from './releases.js'

const EXIT_LIMIT_MS = 10_000

/**
 * @param {Harness} harness
 * @param {string} owner
 */
export const liveJobs = (harness, owner) =>
  harness.jobs.list(owner).filter(job => job.owner === owner && (job.status === 'running' || job.status === 'stopping'))

/**
 * All that waits in an agent's inbox, in the order in which it would be claimed.
 * @param {Agent} agent
 */
export const pendingMessages = ({ inbox }) => [...inbox.nextStep, ...inbox.nextTurn]

/**
 * Stops the turn, the goal, sub-agents at any depth and jobs, and resolves when they have ended. People's messages stay
 * in the queue, and nothing starts them.
 * @param {Harness} harness
 * @param {Agent} agent
 */
export async function stopTree(harness, agent) {
  const { root, goals } = harness
  const stop = () => agent.cancel({ kind: 'user' }, { keepInbox: true })
  // Each child that ends wakes its parent, which would then work through the queue.
  const off = root.on('agent/status', event => {
    if (event.agent === agent && event.status === 'running') stop()
  })
  try {
    if (goals?.get(agent)?.activation === 'armed') goals.disarm(agent)
    stop()
    // A tool call that is being cut off can still start something.
    await agent.whenIdle()
    const stopChildren = async () => {
      const isDrained = await drainChildren(harness, agent)
      if (!isDrained) await cancelDescendants(harness, agent)
    }
    await Promise.allSettled([...killJobs(harness, agent.id), stopChildren()])
    await agent.whenIdle()
    // Each notice of the work just ended would cost a turn later.
    for (const { id, source } of pendingMessages(agent)) {
      if (source.senderSessionId || source.kind === 'tool-jobs') agent.inbox.remove(id)
    }
  } finally {
    off()
  }
}

/**
 * @param {Harness} harness
 * @param {string} owner
 * @param {string[]} [ids] Only these.
 * @returns {Promise<unknown>[]} Each job's exit.
 */
export function killJobs(harness, owner, ids) {
  const jobs = liveJobs(harness, owner).filter(({ id }) => !ids || ids.includes(id))
  return jobs.map(job => {
    // A job that somebody waits for sends no notice.
    const exit = harness.jobs.wait(job.id, EXIT_LIMIT_MS, owner)
    harness.jobs.kill(job.id, owner, 'cancelled')
    return exit
  })
}

/**
 * Cancels each sub-agent, and each that starts or wakes meanwhile, until Harness has unloaded them all.
 * @param {Harness} harness
 * @param {Agent} agent
 */
async function cancelDescendants(harness, agent) {
  const { root, agents, subagents } = harness
  /** @type {Set<string>} */
  const living = new Set()
  /** @type {Promise<unknown>[]} */
  const exits = []
  /** @type {PromiseWithResolvers<void>} */
  const over = Promise.withResolvers()
  /** @param {Agent} child */
  const cancel = child => {
    living.add(child.id)
    // With its inbox, since a child that has a queue stays loaded.
    child.cancel({ kind: 'parent' })
    exits.push(Promise.allSettled(killJobs(harness, child.id)))
  }
  const descendants = await subagents.listDescendants(agent.id)
  const family = new Set([agent.id, ...descendants.map(({ id }) => id)])
  const stops = [
    root.on('agent/status', ({ agent: other, status }) => {
      const { origin, parentSession } = other.session.header
      if (status !== 'running' || origin !== 'subagent' || !family.has(parentSession)) return
      family.add(other.id)
      cancel(other)
    }),
    root.on('subagent/end', ({ id }) => {
      if (living.delete(id) && !living.size) over.resolve()
    }),
  ]
  const limit = after(EXIT_LIMIT_MS, over.resolve)
  try {
    for (const { id } of descendants) {
      const child = agents.get(id)
      if (child) cancel(child)
      else subagents.interrupt(id, { kind: 'ancestor', agent }) // One that another program runs has no agent.
    }
    if (living.size) await over.promise
    await Promise.all(exits)
  } finally {
    clearTimeout(limit)
    for (const stop of stops) stop()
  }
}
