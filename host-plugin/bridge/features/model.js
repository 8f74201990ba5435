/** Switches the session's model when the run starts. Any earlier, the open turn would change its model halfway. */

/** @import { Feature } from './types.js' */
import { modelOf, selectModel } from '../harness/models.js'

/** @type {Feature} */
export function switchModel({ harness, model }) {
  return (run, agent) => ({
    started() {
      if (model) selectModel(harness, agent, model)
      run.note({ model: modelOf(harness, agent).model })
    },
  })
}
