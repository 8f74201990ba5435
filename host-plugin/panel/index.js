/** The host half of the Harness page in Settings. */

/** @import { Runs } from '../types.js' */
/** @import { Context } from './harness.js' */
import { hooksTab } from './hooks.js'
import { instructionsTab } from './instructions.js'
import { mcpTab } from './mcp.js'
import { serve } from './routes.js'
import { runsTab } from './runs.js'
import { skillsTab } from './skills.js'

/**
 * Serves the page's routes for as long as the plugin is loaded and Harness has a web connection.
 * @param {{ inject(services: string[], apply: (ctx: any) => void): unknown }} plugin The plugin's context.
 * @param {{ home: string, runs: Runs }} options `home` is the folder for the page's state file.
 */
export function mountPanel(plugin, { home, runs }) {
  plugin.inject(['connection', 'loader'], (/** @type {Context} */ ctx) => {
    const unloading = new AbortController()
    ctx.effect(() => () => unloading.abort())
    const tabs = [mcpTab(ctx), skillsTab(ctx, home), hooksTab(ctx), instructionsTab(ctx), runsTab(runs)]
    serve(ctx.connection, tabs, Object.assign({}, ...tabs.map(tab => tab.routes)), unloading.signal)
  })
}
