/** Seeing to it that every turn in a worktree has one to work in, whether a run started the turn or a person did. */

/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { Worktrees } from '../runs/worktrees.js' */
/** @import { Agent, Harness } from './types.js' */
import { livingWorktree } from '../runs/worktrees.js'

/**
 * Listens until the result is called.
 * @param {Harness} harness
 * @param {object} given
 * @param {Worktrees} given.worktrees
 * @param {ActiveRuns} given.active
 * @param {(agent: Agent) => void} given.openedByPerson
 */
export function gateWorktrees({ root }, { worktrees, active, openedByPerson }) {
  /** @param {Agent | undefined} agent */
  const open = async agent => {
    const cwd = agent?.session.header.cwd
    if (!cwd || agent.status !== 'running') return
    const isFresh = !livingWorktree(worktrees.home, cwd)
    const worktree = await worktrees.open(cwd)
    if (worktree && isFresh && !active.session(agent.id)?.owners().length) openedByPerson(agent)
  }
  /** @param {Agent | undefined} agent */
  const ready = async agent => {
    const cwd = agent?.session.header.cwd
    if (cwd) await worktrees.ready(cwd)
  }
  // Harness's own listener fails the turn if the folder is gone, so ours has to come first.
  const first = { prepend: true }
  const stops = [
    root.on('system-prompt/assemble', (_, { agent }, next) => open(agent).then(() => next()), first),
    root.on('tools/pre-execute', (call, next) => ready(call.agent).then(() => next()), first),
  ]
  return () => stops.forEach(stop => stop())
}
