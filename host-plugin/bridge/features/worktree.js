/** A run in a worktree names it, its tools wait until all the files are there, and its worker learns what is not. */

/** @import { Feature } from './types.js' */
import { errorOf } from '../errors.js'
import { livingWorktree, originOf } from '../runs/worktrees.js'

/** @type {Feature} */
export function inWorktree({ cwd, home, worktrees, warn, stop }) {
  if (!originOf(home, cwd)) return undefined
  return run => {
    // A run that waited behind a merge works in a later worktree than the one that stood at its send.
    const open = async () => {
      const worktree = await worktrees.open(cwd)
      if (!worktree || worktree.id === run.record.worktree_id) return
      run.note({ worktree_id: worktree.id })
      run.save()
    }
    return {
      started: () => void open().catch(warn),
      briefing() {
        const { leftOut = [], hints = [] } = livingWorktree(home, cwd) ?? {}
        return [...leftOut, ...hints]
      },
      async beforeFirstTool() {
        try {
          await open()
          await worktrees.ready(cwd)
        } catch (error) {
          // Or the worker would see every tool fail, say so, and complete.
          stop({ state: 'failed', error: errorOf(error) })
          throw error
        }
      },
    }
  }
}
