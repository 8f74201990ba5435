/** Switches the session's model when the run starts. Any earlier, the open turn would change its model halfway. */

/** @import { Feature } from './types.js' */
import { errorOf } from '../errors.js'
import { modelOf } from '../harness/models.js'
import { selectModel } from '../harness/releases.js'

/** @type {Feature} */
export function switchModel({ harness, model, stop }) {
  return (run, agent) => ({
    started() {
      try {
        if (model) selectModel(harness, agent, model)
      } catch (error) {
        stop({ state: 'failed', error: errorOf(error) })
      }
      const current = modelOf(harness, agent)
      run.note({ model: current.model, effort: current.reasoningEffort })
    },
  })
}
