/** Stopping all that a session is doing. */

/** @import { Agent, Harness } from './types.js' */

const JOB_EXIT_MS = 10_000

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
  const { root, jobs, subagents, goals } = harness
  const stop = () => agent.cancel({ kind: 'user' }, { keepInbox: true })
  // Each child that ends wakes its parent, which would then work through the queue.
  const off = root.on('agent/status', event => event.agent === agent && event.status === 'running' && stop())
  try {
    if (goals?.get(agent)?.activation === 'armed') goals.disarm(agent)
    stop()
    // A tool call that is being cut off can still start something.
    await agent.whenIdle()
    const exits = liveJobs(harness, agent.id).map(job => {
      // A job that somebody waits for sends no notice.
      const exit = jobs.wait(job.id, JOB_EXIT_MS, agent.id)
      jobs.kill(job.id, agent.id, 'cancelled')
      return exit
    })
    const children = (await subagents.listChildren(agent.id)).map(child => child.id)
    await Promise.allSettled([...exits, subagents.drainChildren(agent, children)])
    await agent.whenIdle()
    // Each notice of the work just ended would cost a turn later.
    for (const { id, source } of pendingMessages(agent)) {
      if (source.senderSessionId || source.kind === 'tool-jobs') agent.inbox.remove(id)
    }
  } finally {
    off()
  }
}
