/** What work sent from elsewhere looks like in Harness's own chat and sidebar, after `setup`. */

import assert from 'node:assert/strict'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startSuite } from './support/suite.js'
import { eventually } from './support/world.js'

const { world, browser, page } = await startSuite(async world => {
  await world.setup()
  world.commit()
  // Harness's first start makes a workspace for the folder of each stored session.
  await world.headless('run', '--worktree', '--title', 'Kept apart', 'hello')
  await world.headless('merge', (await world.headless('run', '--worktree', '--title', 'Gone home', 'hello')).run_id)
  mkdirSync(join(world.home, 'earlier'))
  await world.headless('run', '--cwd', join(world.home, 'earlier'), '--title', 'Before the window', 'hello')
})
const sidebar = name => page.getByRole('treeitem', { name })
const { session_id, sender } = await world.baton('run', '--title', 'Captions', 'first message')
const ENGLISH = `Sent by ${sender}`
const SENT = ['first message', 'second message', 'steered message']

/** Waits until the chat has these messages, each straight under the caption, and no other caption. */
function captioned(caption, messages) {
  return eventually(async () => {
    const lines = (await page.locator('body').innerText()).split('\n').filter(Boolean)
    assert.deepEqual(lines.filter((_, index) => lines[index - 1] === caption), messages)
  })
}

test('a message and a steer appear live with their captions, and a typed message has none', async () => {
  await sidebar('Captions').click()
  await captioned(ENGLISH, SENT.slice(0, 1))

  const gate = join(world.root, 'gate')
  await world.baton('send', '--session', session_id, `second message\n@until ${gate}\n@say working`)
  await captioned(ENGLISH, SENT.slice(0, 2))
  const steer = await world.baton('send', '--session', session_id, '--mode', 'steer', 'steered message')
  world.write(gate, '')
  await world.baton('wait', steer.run_id)
  await captioned(ENGLISH, SENT)

  await page.getByRole('textbox', { name: /commands|message/i }).fill('typed message')
  await page.keyboard.press('Enter')
  await page.getByText('echo: typed message').waitFor()
  await captioned(ENGLISH, SENT)
})

test('an engine’s sessions show in the sidebar under their folder, titled', async () => {
  mkdirSync(join(world.home, 'later'))
  await world.headless('run', '--cwd', join(world.home, 'later'), '--title', 'Beside the window', 'hello')
  for (const [folder, title] of [['earlier', 'Before the window'], ['later', 'Beside the window']]) {
    if (await sidebar(folder).getAttribute('aria-expanded') !== 'true') await sidebar(folder).click()
    await eventually(async () => {
      const names = (await page.getByRole('treeitem').allInnerTexts()).map(text => text.split('\n')[0])
      assert.equal(names.slice(names.indexOf(folder) + 1).find(name => name !== 'New Session'), title)
    })
  }
})

test('no worktree is a workspace, and the session of a merged one keeps its title', async () => {
  const paths = (await world.baton('workspaces')).workspaces.map(({ path }) => path)
  assert.deepEqual(paths.filter(path => path.includes('worktrees')), [])
  if (await sidebar('Ungrouped').getAttribute('aria-expanded') !== 'true') await sidebar('Ungrouped').click()
  await sidebar('Kept apart').waitFor()
  await sidebar('Gone home').waitFor()
})

test('the installed plugin has the Runs view, with both backends’ runs', async () => {
  await browser.openRuns()
  await browser.row('Before the window').waitFor()
  assert.equal(await browser.row('Captions').count(), SENT.length)
})

test('a queued message that a person rewrote says so', async () => {
  const gate = join(world.root, 'edit')
  const first = await world.baton('send', '--title', 'Rewritten', `@until ${gate}`)
  const queued = await world.baton('send', '--session', first.session_id, 'as sent')
  await sidebar('Rewritten').click()
  await page.getByRole('button', { name: /^Edit queued/ }).click()
  await page.getByRole('textbox', { name: /^Edit queued/ }).fill('as rewritten')
  await page.keyboard.press('Enter')
  await eventually(async () => assert((await world.baton('status', queued.run_id)).edited_message))
  world.write(gate, '')
  await captioned(`${ENGLISH}, then edited here`, ['as rewritten'])
})

test('the captions are still there after a restart, and follow the language', async () => {
  await world.closeWindow()
  await world.openWindow()
  await page.goto(world.url)
  await sidebar(/^project/).waitFor()
  if (!await sidebar('Captions').isVisible()) await sidebar(/^project/).click()
  await sidebar('Captions').click()
  await captioned(ENGLISH, SENT)
  await browser.switchToChinese()
  await browser.closeSettings()
  await captioned(`由 ${sender} 发送`, SENT)
})
