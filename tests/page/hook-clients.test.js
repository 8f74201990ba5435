/** A hooks file may be Claude Code's or Codex's own, so the real clients read one with a hook switched off. */

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readdirSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { after, test } from 'node:test'
import { parseHooks, withHookSwitched } from '../../host-plugin/panel/hook-file.js'
import { World, repository } from './support/world.js'

// The hooks under test run before the first request, so a model that refuses everything will do.
const model = createServer((_, response) => response.writeHead(400).end('{}')).listen(0, '127.0.0.1')
await once(model, 'listening')
const url = `http://127.0.0.1:${model.address().port}`
const world = await World.create()
after(async () => {
  model.close().closeAllConnections()
  await world.close()
})

const env = {
  PATH: process.env.PATH,
  HOME: world.home,
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: 'any',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
}
const commands = ['echo "a" | tee first\ntouch first-too', 'touch second']
const hooks = { UserPromptSubmit: [{ hooks: commands.map(command => ({ type: 'command', command })) }] }

/** Runs a client in an empty folder, and gives the files that its hooks made there. */
async function run(script, ...words) {
  const cwd = mkdtempSync(join(world.home, 'run-'))
  const options = { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] }
  const child = spawn(process.execPath, [join(repository, 'node_modules', script), ...words], options)
  const output = (await Promise.all([text(child.stdout), text(child.stderr)])).join('')
  assert.doesNotMatch(output, /entry ignored|failed to parse|Cannot find module/)
  return readdirSync(cwd).sort()
}

function switchFirst(path) {
  const before = world.read(path)
  world.write(path, withHookSwitched(before, parseHooks(path, before).hooks[0]))
}

test('Claude Code skips that hook alone, and keeps it when it saves its settings', async () => {
  const claude = (...words) => run('@anthropic-ai/claude-code/cli-wrapper.cjs', ...words)
  const path = world.write(join(world.home, '.claude/settings.json'), JSON.stringify({ hooks }))
  switchFirst(path)
  assert.deepEqual(await claude('-p', 'go'), ['second'])

  world.write('.claude-plugin/marketplace.json', JSON.stringify({ name: 'mine', owner: { name: 'me' }, plugins: [] }))
  await claude('plugin', 'marketplace', 'add', world.project)
  assert.match(world.read(path), /extraKnownMarketplaces/)
  switchFirst(path)
  assert.deepEqual(await claude('-p', 'go'), ['first', 'first-too', 'second'])
})

test('Codex skips that hook alone', async () => {
  const codex = () => run('@openai/codex/bin/codex.js',
    'exec', '--skip-git-repo-check', '--dangerously-bypass-hook-trust', 'go')
  world.write(join(world.home, '.codex/config.toml'), `
    model_provider = "mock"
    check_for_update_on_startup = false
    analytics = { enabled = false }
    features = { plugins = false, apps = false }
    model_providers.mock = { name = "mock", base_url = "${url}/v1", wire_api = "responses" }`)
  const path = world.write(join(world.home, '.codex/hooks.json'), JSON.stringify({ hooks }))
  switchFirst(path)
  assert.deepEqual(await codex(), ['second'])
  switchFirst(path)
  assert.deepEqual(await codex(), ['first', 'first-too', 'second'])
})
