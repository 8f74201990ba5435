/**
 * Unfinished runs as they are at each moment. A record on disk changes only with its state, so each run is watched at
 * the socket of the Harness that has it, be that this window or an engine.
 */

/** @import { RunRecord, Runs } from '../types.js' */
import { setMaxListeners } from 'node:events'
import { isFinal } from '../bridge/runs/store.js'
import { liveCard } from '../bridge/socket/cards.js'
import { request } from '../bridge/socket/client.js'

/** An older run that is still unfinished is followed from its next change of state. */
const RECENT_RUNS = 300

/**
 * Reports every change of every run, until the result is called.
 * @param {string} home
 * @param {Runs} runs
 * @param {(record: RunRecord) => void} listener
 */
export function watchLive(home, runs, listener) {
  const stopped = new AbortController()
  setMaxListeners(0, stopped.signal)
  /** @type {Set<string>} */
  const followed = new Set()

  /** @param {RunRecord} record */
  async function follow({ run_id, host }) {
    const card = await liveCard(home, host)
    if (!card) return
    /** @param {RunRecord} latest */
    const onProgress = latest => {
      if (followed.has(run_id)) listener(latest)
    }
    await request(card, 'watch', { run_id }, { signal: stopped.signal, onProgress })
  }

  /** @param {RunRecord} record */
  function stored(record) {
    const id = record.run_id
    if (isFinal(record)) followed.delete(id)
    if (followed.has(id)) return
    listener(record)
    if (isFinal(record) || record.state === 'queued') return
    followed.add(id)
    // Without the socket, the run's record still tells each change of state.
    follow(record).catch(() => {}).then(() => followed.delete(id))
  }

  const stop = runs.watch(stored)
  runs.list(RECENT_RUNS).then(recent => recent.filter(record => !isFinal(record)).forEach(stored)).catch(() => {})
  return () => {
    stop()
    stopped.abort()
  }
}
