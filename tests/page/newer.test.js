/** The page on the imitation of Harness 0.2.2. */

import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { bridgeRow, managerRow, mcpRow, presetRow, skill } from './support/rows.js'
import { shows, startSuite } from './support/suite.js'

const { world, browser, page } = await startSuite(world => {
  world.env.LOGIN = 'computed-hush'
  world.env.HOOKS = world.write('hooks.json', JSON.stringify({ Stop: [{ hooks: [{ command: 'make' }] }] }))
  world.write('.agents/skills/review/SKILL.md', skill('review', 'Finds bugs'))
  world.write('AGENTS.md', 'Use tabs.')
  const loader = { id: 'instructions', name: '@deepseek-ai/dsh-agent-instructions', config: { maxBytes: 900 } }
  return {
    imitatesNewer: true,
    profile: [{ insert: [
      mcpRow(world, 'docs'),
      mcpRow(world, 'crash', { mode: 'crash', env: { SERVICE_LOGIN: { __jsExpr: 'process.env.LOGIN' } } }),
      managerRow(world, { managed: { transport: 'stdio', command: 'connected' } }),
      bridgeRow(world, { __jsExpr: 'process.env.HOOKS' }),
      presetRow('tight', [loader]),
    ] }],
    overlay: [{ insert: [mcpRow(world, 'patched')] }],
  }
})

test('the MCP tab has rows and managed servers, and hides a computed secret', async () => {
  await browser.openTab('MCP')
  await shows(browser.row('docs'), /Connected[^]*2 tools/)
  await shows(browser.row('patched'), /set by --patch/)
  await shows(browser.row('managed'), /Connected/)
  await browser.row('crash').getByRole('button', { name: 'Probe' }).click()
  await shows(browser.row('crash').getByRole('alert'), /rejected •••/)
  await browser.flip(browser.row('docs'))
  await shows(browser.row('docs'), /Off/)
})

test('the other tabs draw', async () => {
  const texts = { Skills: /Finds bugs/, Hooks: /hooks\.json\s+Mounted[^]*make/, 'AGENTS.md': /AGENTS\.md\s+Loaded/ }
  for (const [tab, text] of Object.entries(texts)) {
    await page.getByRole('tab', { name: tab }).click()
    await shows(browser.panel, text)
  }
})

test('the home files and the project each have a budget, and a file that is cut', async () => {
  world.write(join(world.env.DSH_HOME, 'AGENTS.md'), 'home '.repeat(400))
  world.write('AGENTS.md', 'project '.repeat(400))
  const { chain } = await world.call('instructions/list', { sessionId: await world.newSession('--preset', 'tight') })
  const cut = chain.files.filter(({ fate }) => fate === 'truncated').map(({ label }) => label)
  assert.deepEqual([cut, chain.budget, chain.used > 900], [['~/.dsh/AGENTS.md', 'AGENTS.md'], 1800, true])
})

test('a run is listed, opened and captioned', async () => {
  await world.baton('run', '--title', 'Newer', 'good morning')
  await browser.openRuns('Newer')
  await shows(browser.view, /Message\s+good morning\s+Reply\s+echo: good morning/)
  await browser.view.getByRole('button', { name: 'Open chat' }).click()
  await page.getByText('Sent by').waitFor()
})
