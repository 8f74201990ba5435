import assert from 'node:assert/strict'
import { chmodSync, existsSync, lstatSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { presetRow } from './support/rows.js'
import { shows, startSuite } from './support/suite.js'

const { world, browser, page } = await startSuite(() => {
  const config = { maxBytes: 900, maxSourceBytes: 3000, instructionFileCandidates: ['RULES.md', 'AGENTS.md'] }
  const tool = { id: 'todo', name: '@deepseek-ai/dsh-tool-ask-user' }
  const loader = { id: 'instructions', name: '@deepseek-ai/dsh-agent-instructions', config }
  return { profile: [{ insert: [presetRow('tight', [loader, tool])] }] }
})
const sessionId = await world.newSession()
const editor = browser.panel.getByRole('textbox')
const press = (row, name) => browser.row(row).getByRole('button', { name }).click()
const read = path => world.call('instructions/read', { sessionId, path })
const save = async (path, text) =>
  world.call('instructions/save', { sessionId, path, text, version: (await read(path)).version ?? 'missing' })
const textsOf = request => request.messages.flatMap(message => message.content).map(block => block.text)

async function edit(text) {
  await browser.openTab('AGENTS.md')
  await press('AGENTS.md', /Edit|Create/)
  await editor.fill(text)
}

async function saveEditor(button = 'Save') {
  await press('AGENTS.md', button)
  await editor.waitFor({ state: 'detached' })
}

test('a missing file is created, and the model gets exactly the preview', async () => {
  await edit('Use <b>tabs</b>.\n请用中文。\n')
  await shows(browser.panel, /Nothing will be injected/)
  await saveEditor()
  assert.equal(world.read('AGENTS.md'), 'Use <b>tabs</b>.\n请用中文。\n')
  await shows(browser.row('AGENTS.md'), /Loaded/)

  await browser.panel.getByText('The exact text').click()
  const preview = await browser.panel.locator('pre').textContent()
  assert.match(preview, /Use <b>tabs<\/b>/)
  assert(textsOf(await world.nextRequest()).includes(preview))
  const meter = browser.panel.getByRole('meter')
  assert.equal(await meter.getAttribute('aria-valuenow'), String(Buffer.byteLength(preview)))
  assert.equal(await meter.getAttribute('aria-valuemax'), '65536')
})

test('each candidate has its fate, in the loader’s order, under the preset’s own settings', async () => {
  const root = join(world.home, 'chain')
  const cwd = join(root, 'app')
  mkdirSync(join(root, '.git'), { recursive: true })
  world.write(join(root, 'RULES.md'), 'broad '.repeat(200))
  world.write(join(root, 'AGENTS.md'), 'x'.repeat(3001))
  world.write(join(root, 'AGENTS.local.md'), Buffer.from([0xff, 0xfe, 0x41, 0]))
  world.write(join(cwd, 'RULES.md'), '')
  world.write(join(cwd, 'AGENTS.md'), '\uFEFF窄\r\n')
  world.write(join(cwd, 'CLAUDE.local.md'), '  窄')

  async function fates() {
    const options = ['--cwd', cwd, '--preset', 'tight']
    const { chain } = await world.call('instructions/list', { sessionId: await world.newSession(...options) })
    assert(textsOf(await world.nextRequest(...options)).includes(chain.text))
    return chain.files.map(({ label, fate }) => `${label} ${fate}`)
  }
  assert.deepEqual(await fates(), [
    '~/.dsh/AGENTS.md missing', '~/.agents/AGENTS.md missing',
    'RULES.md omitted', 'AGENTS.md oversize', 'AGENTS.local.md unreadable', 'CLAUDE.local.md missing',
    'app/RULES.md empty', 'app/AGENTS.md loaded', 'app/AGENTS.local.md missing', 'app/CLAUDE.local.md duplicate',
  ])
  world.write(join(cwd, 'AGENTS.local.md'), '长'.repeat(900))
  assert.deepEqual((await fates()).slice(-4), [
    'app/RULES.md omitted', 'app/AGENTS.md omitted', 'app/AGENTS.local.md truncated', 'app/CLAUDE.local.md duplicate',
  ])
})

test('a preset with no loader has no chain', async () => {
  const answer = await world.call('instructions/list', { sessionId: await world.newSession('--preset', 'minimal') })
  assert.deepEqual(answer, { folder: '~/project', preset: 'minimal' })
})

test('a save keeps the byte order mark, each line’s ending, and the mode', async () => {
  const path = world.write('AGENTS.md', '\uFEFF# 规则\r\none\ntwo\r\nlast')
  chmodSync(path, 0o640)
  assert.equal((await read(path)).text, '# 规则\none\ntwo\nlast')
  await edit('# 规则\none\ntwo\nnew\nlast\n')
  await page.keyboard.press('Control+s')
  await editor.waitFor({ state: 'detached' })
  assert.equal(world.read(path), '\uFEFF# 规则\r\none\ntwo\r\nnew\r\nlast\r\n')
  assert.equal(statSync(path).mode & 0o777, 0o640)
})

test('a file that changed meanwhile is kept, as is the user’s text, until the user has seen both', async () => {
  await edit('mine')
  world.write('AGENTS.md', 'theirs')
  await page.keyboard.press('Control+s')
  await shows(browser.row('AGENTS.md'), /now holds this:\s+theirs[^]*changed after it was read/)
  await browser.row('AGENTS.md').getByRole('alert').evaluate(alert => new Promise((resolve, reject) => {
    const judge = ([seen]) => seen.intersectionRatio > 0.9 ? resolve() : reject(new Error('it is off screen'))
    new IntersectionObserver(judge).observe(alert)
  }))
  await page.keyboard.press('Tab')
  for (let presses = 0; presses < 2; presses++) {
    await Promise.all([page.waitForResponse('**/instructions/read'), page.keyboard.press('Enter')])
    await browser.row('AGENTS.md').getByRole('alert').waitFor()
  }
  assert.deepEqual([world.read('AGENTS.md'), await editor.inputValue()], ['theirs', 'mine'])
  await saveEditor('Replace it with my text')
  assert.equal(world.read('AGENTS.md'), 'mine')
})

test('a file that appeared meanwhile is not replaced', async () => {
  const path = world.write('CLAUDE.local.md', 'theirs')
  const answer = await world.call('instructions/save', { sessionId, path, text: 'mine', version: 'missing' })
  assert.deepEqual([answer.error.code, world.read(path)], ['changed', 'theirs'])
})

test('a draft outlives closing Settings and a reload, and Cancel drops it', async () => {
  await edit('half a thought')
  await browser.openTab('AGENTS.md')
  assert.equal(await editor.inputValue(), 'half a thought')
  await page.reload()
  await browser.openTab('AGENTS.md')
  assert.equal(await editor.inputValue(), 'half a thought')
  await press('AGENTS.md', 'Cancel')
  await press('AGENTS.md', 'Edit')
  assert.equal(await editor.inputValue(), world.read('AGENTS.md'))
})

test('content is limited to 1 MiB, counted in bytes', async () => {
  const path = join(world.project, 'AGENTS.local.md')
  assert.equal((await save(path, '字'.repeat(349_526))).error.code, 'text-too-large')
  assert(!existsSync(path))
  assert.deepEqual(await save(path, 'x'.repeat(1024 * 1024)), {})
  rmSync(path)
})

test('a path that is not one of the session’s candidates is neither read nor written', async () => {
  for (const path of [world.write('notes.md', 'kept'), world.write('deeper/AGENTS.md', 'kept')]) {
    assert.equal((await read(path)).error.code, 'not-candidate')
    assert.equal((await save(path, 'mine')).error.code, 'not-candidate')
    assert.equal(world.read(path), 'kept')
  }
})

test('a save goes through a link inside the project or a home, and no other', async () => {
  const link = join(world.project, 'CLAUDE.md')
  const saveThrough = target => {
    rmSync(link, { force: true })
    symlinkSync(target, link)
    return save(link, 'through')
  }
  for (const target of [world.write('docs/rules.md', 'old'), join(world.home, '.agents/AGENTS.md')]) {
    assert.deepEqual(await saveThrough(target), {})
    assert.equal(world.read(target), 'through')
    assert(lstatSync(link).isSymbolicLink())
  }
  const [outside, absent] = [world.write(`${world.project}-other/rules.md`, 'kept'), join(world.home, 'absent.md')]
  for (const target of [outside, absent]) assert.equal((await saveThrough(target)).error.code, 'outside')
  assert.deepEqual([world.read(outside), existsSync(absent)], ['kept', false])
})

test('a save does not bring back a folder that was deleted', async () => {
  const folder = join(world.home, 'deleted')
  mkdirSync(folder)
  const body = { sessionId: await world.newSession('--cwd', folder), text: 'mine', version: 'missing' }
  rmSync(folder, { recursive: true })
  const { error } = await world.call('instructions/save', { ...body, path: join(folder, 'AGENTS.md') })
  assert.deepEqual([error.code, existsSync(folder)], ['no-folder', false])
})

test('a read-only file is not replaced', async () => {
  const path = world.write('AGENTS.local.md', 'kept', { mode: 0o444 })
  assert.deepEqual([(await save(path, 'mine')).error.code, world.read(path)], ['read-only', 'kept'])
})

test('a file that is not UTF-8 is not opened', async () => {
  world.write('AGENTS.md', Buffer.from([0xb9, 0xe6, 0xd4, 0xf2]))
  await browser.openTab('AGENTS.md')
  await press('AGENTS.md', 'Edit')
  await shows(browser.row('AGENTS.md'), /Unreadable[^]*Save it as UTF-8/)
})

test('no file’s content was logged', () => {
  assert.doesNotMatch(world.output, /请用中文|theirs|half a thought/)
})
