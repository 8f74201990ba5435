/** dsh-baton's plugin for DeepSeek Harness: the bridge that takes work from other programs, and the Settings page. */

/** @import { Context } from './bridge/harness/types.js' */
import { log } from './bridge/harness/app.js'
import { reportUnfit } from './bridge/unfit.js'

// Code that this Harness's Node cannot load must not keep the plugin from saying so.
const { attach } = await import('./bridge/index.js').catch(error => ({
  attach() {
    throw new TypeError(`it cannot load the plugin: ${error}`)
  },
}))

export const name = 'dsh-baton-host'

/**
 * Injects nothing and never throws: a Harness that lacks a service must still boot, and the bridge then says which.
 * @param {Context} ctx
 * @param {{ engine?: boolean }} [config] `engine` marks the row that the binary adds to an engine.
 */
export function apply(ctx, config) {
  const launch = process.env.DSH_BATON_ENGINE
  // An engine also gets the window's patch, where the user may have a row for this plugin.
  if (launch && !config?.engine) return
  try {
    const shared = attach(ctx, launch ? JSON.parse(launch) : undefined)
    if (launch) return
    import('./panel/index.js')
      .then(({ mountPanel }) => mountPanel(/** @type {any} */ (ctx), shared))
      .catch(error => log(ctx, 'warn', `the Settings page is off: ${error}`))
  } catch (error) {
    if (!launch) return log(ctx, 'error', `cannot start: ${error}`)
    // An engine has no other purpose, and its starter is waiting to hear why it failed. A TypeError is a
    // part of Harness that is missing or has changed.
    if (error instanceof TypeError) reportUnfit(JSON.parse(launch).id, error.message)
    process.stderr.write(`dsh-baton: cannot start: ${error}\n`)
    process.exit(1)
  }
}
