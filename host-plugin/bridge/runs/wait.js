/** `status`, `wait` and `watch`: looking at runs, which needs no ticket. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Bridge } from '../index.js' */
/** @import { Caller } from '../socket/connection.js' */
import { Refusal } from '../errors.js'
import { after } from '../timer.js'
import { isFinal } from './ledger.js'

const MAX_RUNS = 256

/**
 * @param {Bridge} bridge
 * @param {{ run_id: string, tail?: number, offset?: number, reported?: string }} params
 *   `reported` is a request that the caller has been shown, and that should end no further wait.
 */
export async function status({ desk }, { run_id, tail = Infinity, offset, reported }) {
  const run = await desk.view(run_id)
  if (run.request && run.request.id === reported) run.request.reported = true
  const reply = offset && run.reply ? Buffer.from(run.reply).subarray(offset).toString() : run.reply
  return { ...run, reply, recent: tail ? run.recent?.slice(-tail) : undefined }
}

/**
 * Streams the run after each change, without its reply unless it is `waiting`, and answers when it is final.
 * @param {Bridge} bridge
 * @param {{ run_id: string }} params
 * @param {Caller} caller
 */
export async function watch(bridge, { run_id }, caller) {
  const run = bridge.desk.runs.get(run_id)
  if (!run || isFinal(run.record)) return finished(bridge, run_id)
  const report = () =>
    caller.progress(() => ({ ...run.view(), reply: run.record.state === 'waiting' ? run.record.reply : undefined }))
  const { promise, resolve } = Promise.withResolvers()
  const stop = run.watch(() => (isFinal(run.record) ? resolve(undefined) : report()))
  caller.onLeave(() => resolve(undefined))
  report()
  await promise
  stop()
  return run.view()
}

/**
 * @param {Bridge} bridge
 * @param {{ run_id?: string, run_ids?: string[], until?: string, timeout_s?: number }} params
 */
export async function wait(bridge, { run_id, run_ids, until = 'all', timeout_s = 50 }) {
  const ids = (run_ids ?? [run_id]).map(String)
  if (!run_id === !run_ids || !ids.length || ids.length > MAX_RUNS || !['all', 'any'].includes(until)) {
    throw new Refusal('usage', `give run_id, or 1 to ${MAX_RUNS} run_ids with until as all or any`)
  }
  const runs = await Promise.all(ids.map(id => bridge.desk.runs.get(id) ?? finished(bridge, id)))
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
    if (run.request) run.request.reported = true
    return { ...run, recent: undefined }
  })
  return run_id ? { ...result[0], timed_out } : { runs: result, timed_out }
}

/**
 * A run that this Harness has nothing more to tell about.
 * @param {Bridge} bridge
 * @param {string} runId
 */
async function finished(bridge, runId) {
  const run = await bridge.desk.view(runId)
  if (isFinal(run)) return run
  throw new Refusal('other_host', `another Harness has ${runId}; wait at the socket on the card hosts/${run.host}.json`)
}
