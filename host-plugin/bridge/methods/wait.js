/** `status`, `wait` and `watch`: looking at runs. The first two give what the MCP tools of their names do. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Lookout } from '../runs/lookout.js' */
/** @import { Caller } from '../socket/connection.js' */
import { setMaxListeners } from 'node:events'
import { Refusal } from '../errors.js'
import { isFinal } from '../runs/store.js'
import { withWork } from '../runs/worktrees.js'
import { after } from '../timer.js'

const MAX_RUNS = 256
const DEFAULT_TAIL = 5

/** @typedef {{ home: string, lookout: Lookout }} Given */

/**
 * @param {Given} given
 * @param {{ run_id: string, tail?: number, offset?: number, reported?: string }} params
 */
export async function status({ home, lookout }, { run_id, tail, offset = 0, reported }) {
  const run = withWork(home, await lookout.view(run_id, reported))
  const rest = offset > 0 ? answerFrom(run, offset) : {}
  const count = Math.floor(tail ?? (offset > 0 ? 0 : DEFAULT_TAIL))
  return { ...run, ...rest, recent: count ? run.recent?.slice(-count) : undefined }
}

/**
 * Streams the run after each change, and answers when it is final.
 * @param {Lookout} lookout
 * @param {{ run_id: string }} params
 * @param {Caller} caller
 */
export function watch(lookout, { run_id }, caller) {
  const left = new AbortController()
  caller.onLeave(() => left.abort())
  /** @type {() => RunRecord} */
  let latest
  return lookout.follow(run_id, left.signal, view => {
    latest = view
    caller.progress(() => latest())
  })
}

/**
 * @param {Given} given
 * @param {{ run_id?: string, run_ids?: string[], until?: string, timeout_s?: number }} params
 */
export async function wait({ home, lookout }, { run_id, run_ids, until = 'all', timeout_s = 50 }) {
  const ids = (run_ids ?? [run_id]).map(String)
  if (!run_id === !run_ids || !ids.length || ids.length > MAX_RUNS || !['all', 'any'].includes(until)) {
    throw new Refusal('usage', `give run_id, or 1 to ${MAX_RUNS} run_ids with until as all or any`)
  }
  const runs = await Promise.all(ids.map(id => lookout.view(id)))
  const isOver = () => runs.some(needsCaller) || (until === 'any' ? runs.some(isFinal) : runs.every(isFinal))
  const over = new AbortController()
  setMaxListeners(0, over.signal)
  /** @type {(place: number, run: RunRecord) => void} */
  const update = (place, run) => {
    if (over.signal.aborted) return
    runs[place] = run
    if (isOver()) over.abort()
  }
  const timer = after(timeout_s * 1000, () => over.abort()).unref()
  try {
    const follow = async (/** @type {string} */ id, /** @type {number} */ place) =>
      update(place, await lookout.follow(id, over.signal, view => update(place, view())))
    await Promise.all(ids.map(follow))
  } finally {
    clearTimeout(timer)
    over.abort()
  }

  const timed_out = !isOver() || undefined
  for (const run of runs) if (run.request) await lookout.view(run.run_id, run.request.id)
  const whole = (/** @type {RunRecord} */ run) => ({ ...withWork(home, run), recent: undefined })
  const shown = runs.map(run => (isFinal(run) || run.request ? whole(run) : brief(run)))
  return run_id ? { ...shown[0], timed_out } : { runs: shown, timed_out }
}

/** @param {RunRecord} run */
const needsCaller = run => run.parked || (run.request && !run.request.reported)

/**
 * An unfinished run that needs nothing, which a caller may see many times.
 * @param {RunRecord} run
 */
const brief = ({ run_id, session_id, state, phase, parked, waiting_on, reply }) =>
  ({ run_id, session_id, state, phase, parked, waiting_on, reply })

/**
 * The reply, or the output's JSON, from the last boundary between characters that is not past `offset` bytes.
 * @param {RunRecord} run
 * @param {number} offset
 */
function answerFrom({ reply = '', output }, offset) {
  const text = output === undefined ? reply : JSON.stringify(output)
  const { read, written } = new TextEncoder().encodeInto(text, new Uint8Array(Math.min(offset, text.length * 3)))
  return { reply: text.slice(read) || undefined, output: undefined, offset: written || undefined }
}
