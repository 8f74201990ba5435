/** What became of a run's work, from the records that the binary keeps of worktrees and undone runs. */

/** @import { RunRecord } from '../types.js' */
/** @import { Outcome, Tab } from './types.js' */
import { mkdirSync, watch } from 'node:fs'
import { join } from 'node:path'
import { nameOf, originOf, standingOf } from '../bridge/runs/worktrees.js'
import { contained } from './harness.js'
import { labelOf } from './user-files.js'

/**
 * @param {string} home
 * @returns {Tab<'worktrees'>}
 */
export function worktreesTab(home) {
  return {
    routes: {
      'worktrees/at': {
        fields: { cwd: 'string' },
        async handle({ cwd }) {
          const name = nameOf(home, cwd)
          if (!name) return {}
          let outcome = outcomeOf(home, name)
          for (let place = 2, next; (next = outcomeOf(home, `${name}.${place}`)); place++) outcome = next
          return { worktree: { project: labelOf(originOf(home, cwd) ?? cwd), outcome } }
        },
      },
    },
    watch(report) {
      const watchers = ['worktrees', 'outcomes'].map(name => {
        const folder = join(home, name)
        mkdirSync(folder, { recursive: true, mode: 0o700 })
        const watcher = watch(folder, { persistent: false }, contained((_, file) => {
          const id = String(file).match(/^(.+)\.json$/)?.[1]
          if (id) report({ topic: 'worktrees', id, outcome: outcomeOf(home, id) })
        }))
        return watcher.on('error', () => watcher.close())
      })
      return () => watchers.forEach(watcher => watcher.close())
    },
  }
}

/**
 * @param {string} home
 * @param {RunRecord} record
 */
export function workOf(home, { run_id, cwd, origin = originOf(home, cwd), worktree_id: worktree = nameOf(home, cwd) }) {
  return { worktree, origin, outcome: outcomeOf(home, worktree ?? run_id) }
}

/**
 * @param {string} home
 * @param {string} id A worktree's, or that of a run which had none.
 * @returns {Outcome | undefined}
 */
function outcomeOf(home, id) {
  const { outcome, worktree } = standingOf(home, id)
  return worktree ? 'unmerged' : outcome
}
