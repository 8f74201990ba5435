/** `list_runs`. It gives what the binary's own list does, which needs no Harness; a test compares the two. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Lookout } from '../runs/lookout.js' */
/** @import { RunStore } from '../runs/store.js' */
import { isAbsolute } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { Refusal } from '../errors.js'
import { asOnDisk } from '../home.js'
import { STATES, isFinal } from '../runs/store.js'
import { livingWorktree, originOf, withWork } from '../runs/worktrees.js'

const UNIT_S = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 }
/** How far past `since` the index is read, in case the clock was set back. */
const CLOCK_SLACK_MS = 24 * 3600 * 1000

/** @typedef {{ home: string, store: RunStore, lookout: Lookout }} Given */

/** @typedef {{ limit?: number, cwd?: string, open?: boolean, since?: string, state?: string }} ListParams */

/**
 * @param {Given} given
 * @param {ListParams} params
 */
export async function listRuns(given, params) {
  const { open, since, state, limit = open ? 256 : 20 } = params
  const hasTotals = Boolean(open || since || state)
  const runs = []
  const totals = { runs: 0, input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 }
  for await (const run of matching(given, params)) {
    if (runs.length >= limit && !hasTotals) break
    totals.runs++
    totals.input_tokens += run.usage?.input_tokens ?? 0
    totals.cached_input_tokens += run.usage?.cached_input_tokens ?? 0
    totals.output_tokens += run.usage?.output_tokens ?? 0
    if (runs.length >= limit) continue
    runs.push({ ...withWork(given.home, run), reply: undefined, output: undefined, recent: undefined })
  }
  return hasTotals ? { runs, runs_omitted: totals.runs - runs.length || undefined, totals } : { runs }
}

/**
 * @param {Given} given
 * @param {ListParams} params
 */
async function* matching({ home, store, lookout }, { cwd, open, since, state }) {
  if (cwd && !isAbsolute(cwd)) throw new Refusal('bad_folder', `${cwd} is a relative path; give the absolute one`)
  if (state && !STATES.includes(state)) throw new Refusal('usage', `give state as one of ${STATES.join(', ')}`)
  const wanted = cwd && asOnDisk(cwd)
  const sentFrom = since ? Date.now() - spanMs(since) : 0
  const isOpen = openness(home)
  for (const [runId, folder] of store.newestFirst()) {
    if (wanted && folder !== wanted && originOf(home, folder) !== wanted) continue
    // Records are read without a pause, and a long list must not hold Harness up.
    await setImmediate()
    // A record that is pruned or damaged must not hide the others.
    const run = await lookout.view(runId).catch(() => undefined)
    if (run && run.sent_at < sentFrom - CLOCK_SLACK_MS) return
    if (run && run.sent_at >= sentFrom && (!open || isOpen(run)) && (!state || run.state === state)) yield run
  }
}

/**
 * Tells whether each run, newest first, needs somebody. An unmerged worktree counts once, by its newest run.
 * @param {string} home
 * @returns {(run: RunRecord) => boolean}
 */
function openness(home) {
  const seen = new Set()
  return run => {
    const id = livingWorktree(home, run.cwd)?.id
    const isNewest = id !== undefined && !seen.has(id)
    seen.add(id)
    return Boolean(run.request || run.parked) || (isNewest && isFinal(run))
  }
}

/** @param {string} span */
function spanMs(span) {
  const [, count, unit] = /^([\d.]+)([smhdw])$/.exec(span) ?? []
  const milliseconds = Number(count) * Reflect.get(UNIT_S, unit) * 1000
  if (Number.isNaN(milliseconds)) {
    throw new Refusal('usage', 'give since as a number and one of s, m, h, d and w, such as 12h')
  }
  return milliseconds
}
