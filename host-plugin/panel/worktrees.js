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
          const { outcome } = historyOf(home, name).at(-1) ?? {}
          return { worktree: { project: labelOf(originOf(home, cwd) ?? cwd), outcome } }
        },
      },
    },
    watch(report) {
      const watchers = ['worktrees', 'outcomes'].map(kind => {
        const folder = join(home, kind)
        mkdirSync(folder, { recursive: true, mode: 0o700 })
        const watcher = watch(folder, { persistent: false }, contained((_, file) => {
          // One file stands for whichever worktree of a name is living.
          const name = String(file).match(/^([^.]+).*\.json$/)?.[1]
          for (const work of name ? historyOf(home, name) : []) report({ topic: 'worktrees', ...work })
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
 * The worktrees that have had this name, oldest first, or the one undone run that has it as its id.
 * @param {string} home
 * @param {string} name
 */
function historyOf(home, name) {
  const history = []
  for (let place = 1; ; place++) {
    const id = place === 1 ? name : `${name}.${place}`
    const outcome = outcomeOf(home, id)
    if (!outcome) return history
    history.push({ id, outcome })
  }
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
