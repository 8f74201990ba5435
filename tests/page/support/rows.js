/** Rows and files for a world's composition. */

import { join } from 'node:path'
import { support } from './world.js'

/** An MCP client row. By default it runs the fixture server, which notes its pids in `<id>.pids`. */
export function mcpRow(world, id, { mode = 'normal', extra = [], ...config } = {}) {
  const args = [join(support, 'mcp-server.js'), join(world.root, `${id}.pids`), mode, ...extra]
  const transport = config.url ? { transport: 'streamable-http' } : { transport: 'stdio', command: 'node', args }
  return { id, name: '@deepseek-ai/dsh-mcp-client', config: { serverName: id, ...transport, ...config } }
}

export function presetRow(id, plugins) {
  return { id: `preset-${id}`, name: '@deepseek-ai/dsh-agent-preset', config: { id, plugins } }
}

/**
 * A row under the Claude Code bridge's name, since no published bridge runs on the pinned Harness. Like the real one
 * it reads its file once, as it starts; it copies what it read to `bridge-loaded.json`.
 */
export function bridgeRow(world, configPath) {
  const name = install(world, '@deepseek-ai/dsh-hooks-claude-code', `
    import { readFileSync, writeFileSync } from 'node:fs'
    export function apply(ctx, { configPath }) {
      writeFileSync(${JSON.stringify(join(world.root, 'bridge-loaded.json'))}, readFileSync(configPath))
    }`)
  return { id: 'hooks', name, config: { configPath } }
}

/** The row of the imitated `mcp-manager`. */
export function managerRow(world, servers) {
  const name = install(world, '@deepseek-ai/dsh-mcp-manager', world.read(join(support, 'mcp-manager.js')))
  return { id: 'mcp-manager', name, config: { servers } }
}

function install(world, name, source) {
  const folder = join(world.env.DSH_HOME, 'profiles/web/node_modules', name)
  const manifest = { name, version: '0.0.0', type: 'module', main: 'index.js' }
  world.write(join(folder, 'package.json'), JSON.stringify(manifest))
  world.write(join(folder, 'index.js'), source)
  return name
}

export function skill(name, description, more = '') {
  return `---\nname: ${name}\ndescription: ${description}\n${more}---\n\nFollow these steps.\n`
}

/** A directive of the scripted model that runs a command in the task's shell. */
export function bash(command, more) {
  return `@tool bash ${JSON.stringify({ command, description: 'test', ...more })}`
}

/** The same, for a command that has to be approved. */
export function unconfined(command, justification = 'test') {
  return bash(command, { sandbox_permissions: 'danger-full-access', justification })
}
