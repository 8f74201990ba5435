/** A session's agent, in the form in which runs use it. */

/** @import { Worker } from '../runs/session.js' */
/** @import { Agent, Harness } from './types.js' */
import { killJobs, stopTree } from './stop.js'

/** @type {WeakMap<Agent, Worker>} */
const workers = new WeakMap()

/**
 * The same agent always gives the same worker.
 * @param {Harness} harness
 * @param {Agent} agent
 * @returns {Worker}
 */
export function workerOf(harness, agent) {
  const worker = workers.get(agent) ?? {
    id: agent.id,
    isIdle: () => agent.status === 'idle',
    send({ id, runId, sender, text, content = [], steer }) {
      // Only a message of kind `user` gets a title, may use skills by name and may set goals.
      // With `rpcId` it also counts as a person's word, which a stage's message must not, as it may quote the
      // task's output.
      const origin = id === runId ? { rpcId: id, baton: { sender } } : { baton: { sender, run: runId } }
      const source = { kind: 'user', ...origin }
      const message = { id, role: 'user', content: [.../** @type {any[]} */ (content), { type: 'text', text }], source }
      if (steer) agent.steer(message)
      else agent.followup(message)
    },
    withdraw(id) {
      // An agent that has been unloaded cannot change its queue, which is cleared of our messages at its next load.
      if (harness.agents?.get(agent.id) === agent) agent.inbox.remove(id)
    },
    stop: () => stopTree(harness, agent),
    stopJobs: ids => Promise.allSettled(killJobs(harness, agent.id, ids)),
  }
  workers.set(agent, worker)
  return worker
}
