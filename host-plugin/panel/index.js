/** The host half of the Runs view and of the Harness page in Settings. */

/** @import { Runs } from '../types.js' */
/** @import { Context } from './harness.js' */
import { commandLine } from './binary.js'
import { withServices } from './harness.js'
import { hooksTab } from './hooks.js'
import { instructionsTab } from './instructions.js'
import { mcpTab } from './mcp.js'
import { serve } from './routes.js'
import { runsTab } from './runs.js'
import { skillsTab } from './skills.js'
import { worktreesTab } from './worktrees.js'

/**
 * Serves the page's routes for as long as the plugin is loaded and Harness has a web connection.
 * @param {Pick<Context, 'inject'>} plugin The plugin's context.
 * @param {{ home: string, runs: Runs, binary: () => string }} given
 */
export function mountPanel(plugin, { home, runs, binary }) {
  withServices(plugin, ['connection', 'loader'], (ctx, unloading) => {
    const command = commandLine(home, binary)
    const tabs = [
      mcpTab(ctx), skillsTab(ctx, home), hooksTab(ctx, command), instructionsTab(ctx),
      runsTab(ctx, { home, runs, command }), worktreesTab(home),
    ]
    serve(ctx.connection, tabs, Object.assign({}, ...tabs.map(tab => tab.routes)), unloading)
  })
}
