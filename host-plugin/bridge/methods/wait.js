/** `status`, `wait` and `watch`: looking at runs, which needs no ticket. */

/** @import { RunRecord } from '../../types.js' */
/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { Caller } from '../socket/connection.js' */
import { Refusal } from '../errors.js'
import { isFinal } from '../runs/store.js'
import { after } from '../timer.js'

const MAX_RUNS = 256

/** @param {RunRecord} run */
const isHeldUp = ({ state, phase }) => state === 'waiting' || phase !== undefined

/**
 * @param {ActiveRuns} active
 * @param {{ run_id: string, tail?: number, offset?: number, reported?: string }} params
 *   `reported` is a request that the caller has been shown, and that should end no further wait.
 */
export async function status(active, { run_id, tail = Infinity, offset, reported }) {
  active.run(run_id)?.reported(reported)
  const run = await active.view(run_id)
  const reply = offset && run.reply ? Buffer.from(run.reply).subarray(offset).toString() : run.reply
  return { ...run, reply, recent: tail ? run.recent?.slice(-tail) : undefined }
}

/**
 * Streams the run after each change, without its reply while the worker is at work, and answers when it is final.
 * @param {ActiveRuns} active
 * @param {{ run_id: string }} params
 * @param {Caller} caller
 */
export async function watch(active, { run_id }, caller) {
  const run = active.run(run_id)
  if (!run || isFinal(run.record)) return finished(active, run_id)
  const report = () =>
    caller.progress(() => ({ ...run.view(), reply: isHeldUp(run.record) ? run.record.reply : undefined }))
  const { promise, resolve } = Promise.withResolvers()
  const stop = run.watch(() => (isFinal(run.record) ? resolve(undefined) : report()))
  caller.onLeave(() => resolve(undefined))
  report()
  await promise
  stop()
  return run.view()
}

/**
 * @param {ActiveRuns} active
 * @param {{ run_id?: string, run_ids?: string[], until?: string, timeout_s?: number }} params
 */
export async function wait(active, { run_id, run_ids, until = 'all', timeout_s = 50 }) {
  const ids = (run_ids ?? [run_id]).map(String)
  if (!run_id === !run_ids || !ids.length || ids.length > MAX_RUNS || !['all', 'any'].includes(until)) {
    throw new Refusal('usage', `give run_id, or 1 to ${MAX_RUNS} run_ids with until as all or any`)
  }
  const runs = await Promise.all(ids.map(id => active.run(id) ?? finished(active, id)))
  const views = () => runs.map(run => ('view' in run ? run.view() : run))
  /** @param {RunRecord} run */
  const needsCaller = run => run.parked || (run.request && !run.request.reported)
  const isOver = (now = views()) => now.some(needsCaller) || (until === 'any' ? now.some(isFinal) : now.every(isFinal))

  const { promise, resolve } = Promise.withResolvers()
  const timer = after(timeout_s * 1000, resolve).unref()
  const stops = runs.map(run => ('view' in run ? run.watch(() => isOver() && resolve(undefined)) : () => {}))
  if (!isOver()) await promise
  clearTimeout(timer)
  for (const stop of stops) stop()

  const timed_out = !isOver() || undefined
  const result = views().map(run => {
    active.run(run.run_id)?.reported(run.request?.id)
    return { ...run, recent: undefined }
  })
  return run_id ? { ...result[0], timed_out } : { runs: result, timed_out }
}

/**
 * A run that this Harness has nothing more to tell about.
 * @param {ActiveRuns} active
 * @param {string} runId
 */
async function finished(active, runId) {
  const run = await active.view(runId)
  if (isFinal(run)) return run
  throw new Refusal('other_host', `another Harness has ${runId}; wait at the socket on the card hosts/${run.host}.json`)
}
