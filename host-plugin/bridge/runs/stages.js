/** Ending a run: one pass through its stages. */

/** @import { Stage, Verdict } from './hooks.js' */
/** @import { Run } from './run.js' */
/** @import { Outcome } from './tracker.js' */
import { errorOf } from '../errors.js'

/**
 * Never rejects.
 * @param {Run} run
 * @param {Outcome} outcome How the run's own work ended.
 * @returns {Promise<Verdict | undefined>} Nothing if the run was stopped meanwhile.
 */
export async function passStages(run, outcome) {
  for (const stage of run.nextPass()) {
    if (run.signal.aborted) return undefined
    const verdict = await attempt(run, stage, outcome)
    if (run.signal.aborted && (!run.stopCameLate || !verdict || 'tell' in verdict)) return undefined
    run.setPhase(undefined)
    if (verdict && 'tell' in verdict) return verdict
    outcome = verdict?.outcome ?? outcome
    if (outcome.state === 'cancelled') break
  }
  return { outcome }
}

/**
 * @param {Run} run
 * @param {Stage} stage
 * @param {Outcome} outcome
 * @returns {Promise<Verdict | undefined>} Nothing if the stage gave up because the run was stopped.
 */
async function attempt(run, stage, outcome) {
  try {
    return (await stage(outcome)) ?? { outcome }
  } catch (error) {
    return run.signal.aborted ? undefined : { outcome: { state: 'failed', error: errorOf(error) } }
  }
}
