/** The page as a whole: its routes' guards, the keyboard, its states, and what a fault in it costs. */

import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, test } from 'node:test'
import { mcpRow, skill } from './support/rows.js'
import { shows, startSuite } from './support/suite.js'

const ROUTES = [
  'mcp/list', 'mcp/switch', 'mcp/probe', 'mcp/reveal', 'skills/list', 'skills/switch',
  'hooks/list', 'hooks/switch', 'hooks/reveal', 'hooks/reload',
  'instructions/list', 'instructions/read', 'instructions/save',
  'runs/list', 'runs/read', 'runs/files', 'runs/file', 'runs/act', 'runs/send', 'runs/answer', 'runs/cancel',
  'worktrees/at',
]

const { world, browser, page } = await startSuite()
const status = async (...request) => (await world.post(...request)).status
afterEach(() => page.unrouteAll())

test('every route needs the cookie, Harness’s own origin, and JSON', async () => {
  for (const route of ROUTES) {
    assert.equal(await status(route, {}, { cookie: '' }), 401, route)
    assert.equal(await status(route, {}, { origin: 'http://other.invalid' }), 403, route)
    assert.equal(await status(route, {}, { 'content-type': 'text/plain' }), 415, route)
    assert.equal(await status(route, '{'), 415, route)
  }
  const changes = async headers => (await fetch(new URL('/api/dsh-baton/changes', world.url), { headers })).status
  assert.equal(await changes({}), 401)
  assert.equal(await changes({ cookie: world.cookie, origin: 'http://other.invalid' }), 403)
})

test('a body is limited to 16 KiB, or 4 MiB for a save or a follow-up', async () => {
  for (const route of ROUTES) {
    const limit = ['instructions/save', 'runs/send'].includes(route) ? 4 * 1024 * 1024 : 16 * 1024
    assert.notEqual(await status(route, '{}'.padEnd(limit)), 413, route)
    assert.equal(await status(route, '{}'.padEnd(limit + 1)), 413, route)
  }
})

test('a field of the wrong type is named, and an unknown id is an error', async () => {
  const { error } = await world.call('mcp/switch', { id: 'x', enabled: 'false' })
  assert.deepEqual(error, { code: 'bad-request', detail: { field: 'enabled' } })
  assert.equal((await world.call('mcp/probe', { id: 'x' })).error.code, 'gone')
  assert.match((await world.call('skills/list', { sessionId: 'session-x' })).error.detail.cause, /session-x/)
  for (const body of [{ ids: ['--force'], deed: 'merge' }, { ids: ['hrun-x'], deed: 'stop' }]) {
    assert.equal((await world.call('runs/act', body)).error.code, 'bad-request')
  }
  assert.match((await world.call('runs/cancel', { id: 'hrun-x' })).error.detail.cause, /hrun-x/)
})

test('the keyboard reaches each tab, and each has an empty state', async () => {
  await browser.openTab('MCP')
  const steps = [
    ['ArrowRight', /No skills for/], ['ArrowRight', /No hook bridge/], ['End', /a view of their own/],
    ['ArrowRight', /No MCP servers/], ['ArrowLeft', /a view of their own/], ['ArrowLeft', /Nothing will be/],
  ]
  for (const [key, text] of steps) {
    await page.keyboard.press(key)
    await shows(browser.panel, text)
  }
  await page.keyboard.press('Tab')
  await page.keyboard.press('Enter')
  await browser.panel.locator('textarea:focus').waitFor()
  await page.keyboard.type('By keyboard')
  await page.keyboard.press('Tab')
  await page.keyboard.press('Enter')
  await browser.panel.locator('button:focus', { hasText: 'Edit' }).waitFor()
  assert.equal(world.read(`${world.env.DSH_HOME}/AGENTS.md`), 'By keyboard')
})

test('a tab shows that it is loading, then the error, and Retry recovers', async () => {
  let release
  const held = new Promise(resolve => release = resolve)
  await page.route('**/hooks/list', route => held.then(() => route.abort()))
  await browser.openTab('Hooks')
  await browser.panel.getByRole('status', { name: 'Loading' }).waitFor()
  release()
  await shows(browser.panel.getByRole('alert'), /Harness did not answer/)
  await page.unrouteAll()
  await browser.panel.getByRole('button', { name: 'Retry' }).click()
  await shows(browser.panel, /No hook bridge/)
})

test('a tab that cannot be drawn costs only that tab', async () => {
  await page.route('**/mcp/list', route => route.fulfill({ json: { servers: [{}] } }))
  await browser.openTab('MCP')
  await shows(browser.panel.getByRole('alert'), /That did not work/)
  await page.getByRole('tab', { name: 'Hooks' }).click()
  await shows(browser.panel, /No hook bridge/)
})

test('a page that cannot load leaves the app, the captions and the socket working', async () => {
  await page.route(/client\.page\.js/, route => route.abort())
  await page.reload()
  await world.baton('run', '--title', 'Still here', 'hello')
  await page.getByRole('treeitem', { name: 'Still here' }).click()
  await page.getByText('Sent by').waitFor()
  await browser.openSettings('General')
  assert.equal(await browser.settings.getByRole('button', { name: 'Harness', exact: true }).count(), 0)
})

test('at 500 px every tab, name and switch is within reach', async () => {
  world.write('.agents/skills/narrow/SKILL.md', skill('a-skill-with-quite-a-long-name', 'Narrow'))
  await page.reload()
  await browser.openTab('Skills')
  await page.setViewportSize({ width: 500, height: 720 })
  const row = browser.row('a-skill-with-quite-a-long-name')
  const frame = await browser.panel.boundingBox()
  for (const part of [...await page.getByRole('tab').all(), row.getByRole('switch'), row.locator('.baton-title')]) {
    const { x, width } = await part.boundingBox()
    assert(width > 20 && x + width <= Math.min(frame.x + frame.width + 1, 500), String(part))
  }
  await page.setViewportSize({ width: 1280, height: 720 })
  rmSync(join(world.project, '.agents'), { recursive: true })
})

test('a caption that throws costs no line of the transcript', async () => {
  await page.route(/client\.caption\.js/, async route => {
    const source = await (await route.fetch()).text()
    const body = source.replace('const sender = type', 'throw new Error("a fault"); const sender = type')
    assert.notEqual(body, source)
    await route.fulfill({ contentType: 'text/javascript', body })
  })
  await page.reload()
  await page.getByRole('treeitem', { name: 'Still here' }).click()
  await page.getByText('echo: hello').waitFor()
  assert.equal(await page.getByText('Sent by').count(), 0)
})

test('a label that throws costs neither the app nor Settings', async () => {
  await page.route(/client\.(runs|page)\.js/, async route => {
    const source = await (await route.fetch()).text()
    const body = source.replace('guard(() => t(', 'guard(() => absent(')
    assert.notEqual(body, source)
    await route.fulfill({ contentType: 'text/javascript', body })
  })
  await page.reload()
  await browser.openRuns()
  await browser.openTab('MCP')
})

test('the page follows the language', async () => {
  await page.reload()
  await browser.switchToChinese()
  await browser.openTab('技能')
  assert.deepEqual(await browser.settings.getByRole('tab').allInnerTexts(), ['MCP', '技能', '钩子', 'AGENTS.md', '任务'])
  await shows(browser.panel, /~\/project 没有可用技能/)
})

test('a Harness without a service loses only what needs it', async () => {
  await world.closeWindow()
  const overlay = [{ id: 'plugin-manager', disabled: true }]
  await world.openWindow({ profile: [{ insert: [mcpRow(world, 'docs')] }], overlay })
  const [{ name, locked }] = (await world.call('mcp/list')).servers
  assert.deepEqual([name, locked], ['docs', 'unaddressable'])
  assert.match(await world.newSession(), /^session-/)
})
