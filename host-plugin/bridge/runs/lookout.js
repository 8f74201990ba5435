/** Runs as they are now, whichever Harness has them. A record on disk lags, so an unfinished run's Harness is asked. */

/** @import { RunRecord } from '../../types.js' */
/** @import { ActiveRuns } from './active.js' */
/** @import { Run } from './run.js' */
import { Refusal } from '../errors.js'
import { liveCard } from '../socket/cards.js'
import { request } from '../socket/client.js'
import { isFinal } from './store.js'

/** A Harness that takes longer is frozen, and its runs are shown as it last wrote them. */
const ANSWER_LIMIT_MS = 2000
/** For this long it is not asked again, or a list would wait that long for each of its runs. */
const FROZEN_MS = 5000
const RECONNECTS = 20
const ALL_RECENT = 20

export class Lookout {
  /** The ids of the Harnesses that have just failed to answer. @type {Set<string>} */
  #frozen = new Set()
  #given

  /** @param {{ home: string, hostId: string, active: ActiveRuns }} given */
  constructor(given) {
    this.#given = given
  }

  /**
   * @param {string} runId
   * @param {string} [reported] A request that the caller has been shown, and that should end no further wait.
   * @returns {Promise<RunRecord>}
   */
  async view(runId, reported) {
    const { active } = this.#given
    active.run(runId)?.reported(reported)
    const known = await active.view(runId)
    const card = await otherHostOf(this.#given, known)
    if (!card || this.#frozen.has(card.id)) return known
    const signal = AbortSignal.timeout(ANSWER_LIMIT_MS)
    const answer = await request(card, 'status', { run_id: runId, tail: ALL_RECENT, reported }, { signal })
    if (!answer && signal.aborted) {
      this.#frozen.add(card.id)
      setTimeout(() => this.#frozen.delete(card.id), FROZEN_MS).unref()
    }
    return answer ?? known
  }

  /**
   * Reports a run now and after each change, until it is final or `signal` fires.
   * @param {string} runId
   * @param {AbortSignal} signal
   * @param {(latest: () => RunRecord) => void} onChange
   * @returns {Promise<RunRecord>} The run as it is then.
   */
  async follow(runId, signal, onChange) {
    const { active } = this.#given
    const own = active.run(runId)
    if (own) return followOwn(own, signal, onChange)
    for (let drops = 0; drops < RECONNECTS; drops++) {
      const known = await active.view(runId)
      const card = await otherHostOf(this.#given, known)
      if (isFinal(known) || signal.aborted) return known
      const onProgress = (/** @type {RunRecord} */ run) => onChange(() => run)
      const final = card && (await request(card, 'watch', { run_id: runId }, { signal, onProgress }))
      if (final) return final
    }
    throw new Refusal('unavailable', `the Harness of ${runId} keeps hanging up; the run is untouched, so try again`)
  }
}

/**
 * The card of the other Harness that is still tracking a run, if there is one.
 * @param {{ home: string, hostId: string }} here
 * @param {RunRecord} record
 */
export const otherHostOf = async ({ home, hostId }, record) =>
  isFinal(record) || record.host === hostId ? undefined : liveCard(home, record.host)

/**
 * A reply may be long, so it is left out while the worker is still at work.
 * @param {Run} run
 * @param {AbortSignal} signal
 * @param {(latest: () => RunRecord) => void} onChange
 */
async function followOwn(run, signal, onChange) {
  const { record } = run
  if (isFinal(record) || signal.aborted) return run.view()
  const isHeldUp = () => record.state === 'waiting' || record.phase !== undefined
  const report = () => onChange(() => ({ ...run.view(), reply: isHeldUp() ? record.reply : undefined }))
  const { promise, resolve } = Promise.withResolvers()
  const stop = run.watch(() => (isFinal(record) ? resolve(undefined) : report()))
  signal.addEventListener('abort', resolve)
  report()
  await promise
  stop()
  return run.view()
}
