import assert from 'node:assert/strict'
import { chmodSync, lstatSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { presetRow, skill } from './support/rows.js'
import { shows, startSuite } from './support/suite.js'
import { eventually } from './support/world.js'

const OFF = 'user-invocable: false\ndisable-model-invocation: true\n'
const fileOf = name => `.agents/skills/${name}/SKILL.md`

const AS_SAVED = {
  windows: `\uFEFF${skill('windows', '审查代码')}`.replaceAll('\n', '\r\n'),
  quoted: `---\n"name": 'quoted' # mine\ndescription: "a: b"\n'user-invocable': "yes"   # keep\n---`,
  manual: skill('manual', 'By hand only', 'disable-model-invocation:   On\n'),
  folded: '---\nname: folded\ndescription: |+\n  user-invocable: true\n\n---\nuser-invocable: true\n---\n',
  nested: skill('nested', 'Has metadata', 'metadata:\n  user-invocable: true\n  tags:\n  - a\n# the end\n'),
  indented: '---\n  name: indented\n  description: Pasted\n---\n',
}

const { world, browser, page } = await startSuite(world => {
  world.write(fileOf('review'), skill('review', 'Finds <b>bugs</b> in a diff'))
  world.write(fileOf('retired'), skill('retired', 'Switched off by hand', OFF))
  world.write(fileOf('flow'), '---\n{ name: flow, description: One line }\n---\n')
  for (const [name, text] of Object.entries(AS_SAVED)) world.write(fileOf(name), text)
  const target = world.write(join(world.home, 'dotfiles/linked.md'), skill('linked', 'Kept elsewhere'))
  // Here, since Harness's watcher misses a change that follows another of the same file within a few milliseconds.
  chmodSync(target, 0o664)
  symlinkSync(target, join(world.project, '.agents/skills/linked.md'))
  world.write('node_modules/kit/packaged.md', skill('packaged', 'Installed'))
  const config = { watch: false, customSkillDirs: [join(world.project, 'node_modules/kit')] }
  const unwatched = { id: 'skills', name: '@deepseek-ai/dsh-skill-filesystem', config }
  return { profile: [{ insert: [presetRow('unwatched', [unwatched])] }] }
})
const sessionId = await world.newSession()
const stateFile = join(world.home, '.dsh-baton/panel.json')
const set = (name, enabled, session = sessionId) => world.call('skills/switch', { sessionId: session, name, enabled })
const listed = async (name, session = sessionId) =>
  (await world.call('skills/list', { sessionId: session })).skills.find(skill => skill.name === name)

/** Waits until the composer's menu offers just these of the skills that start with `re`. */
async function menuOffers(names) {
  await browser.closeSettings()
  const composer = page.getByRole('textbox', { name: /\/ commands/ })
  await eventually(async () => {
    // Only typing opens the menu, so one that has closed, or never opened, needs the text again.
    if (await page.getByRole('option').count() === 0) {
      await composer.fill('')
      await composer.fill('/re')
      await page.getByRole('option').first().waitFor({ timeout: 5000 })
    }
    const options = await page.getByRole('option').allInnerTexts()
    assert.deepEqual(options.flatMap(text => text.match(/\b(review|retired)\b/)?.[0] ?? []).sort(), names)
  })
  await composer.fill('')
}

test('the catalog shows sources and badges, as text, and can be searched', async () => {
  await browser.openTab('Skills')
  await shows(browser.row('review'), /Model may invoke[^]*Finds <b>bugs<\/b>[^]*~\/project\/\.agents\/skills\/review/)
  assert.doesNotMatch(await browser.row('manual').innerText(), /Model may invoke/)
  assert.equal(await browser.row('retired').getByRole('switch').isChecked(), false)
  await browser.panel.getByRole('searchbox').fill('审查')
  assert.deepEqual(await browser.panel.locator('.baton-title').allInnerTexts(), ['windows'])
  await browser.panel.getByRole('searchbox').fill('nothing like it')
  await shows(browser.panel, /No skill matches/)
})

test('the switch takes a skill from the model and the menu, and restores its file', async () => {
  const original = world.read(fileOf('review'))
  const offered = async () => JSON.stringify((await world.nextRequest()).messages).includes('in a diff')
  await menuOffers(['review'])
  assert(await offered())

  await browser.openTab('Skills')
  await browser.flip(browser.row('review'))
  assert.equal(world.read(fileOf('review')), skill('review', 'Finds <b>bugs</b> in a diff', OFF))
  assert.equal(await browser.row('review').getByRole('switch').isChecked(), false)
  assert.equal(await browser.row('review').locator('[role=switch]:focus').count(), 1)
  assert(!await offered())
  await browser.flip(browser.row('retired'))
  assert.equal(world.read(fileOf('retired')), skill('retired', 'Switched off by hand'))
  await menuOffers(['retired'])

  await browser.openTab('Skills')
  await browser.flip(browser.row('review'))
  assert.equal(world.read(fileOf('review')), original)
  assert(await offered())
})

test('a skill added on disk appears with no reload', async () => {
  await browser.openTab('Skills')
  await browser.row('review').waitFor()
  world.write(fileOf('fresh'), skill('fresh', 'Just written'))
  await shows(browser.row('fresh'), /Just written/)
})

for (const [name, text] of Object.entries(AS_SAVED)) {
  test(`a file as people save it goes off and comes back byte for byte: ${name}`, async () => {
    const before = await listed(name)
    assert.deepEqual(await set(name, false), {})
    assert.deepEqual(await listed(name), { ...before, model: false, user: false })
    if (name === 'windows') assert.doesNotMatch(world.read(fileOf(name)), /[^\r]\n/)
    assert.deepEqual(await set(name, true), {})
    assert.equal(world.read(fileOf(name)), text)
  })
}

test('a link and its target’s mode are kept', async () => {
  const target = join(world.home, 'dotfiles/linked.md')
  assert.deepEqual(await set('linked', false), {})
  assert.equal(world.read(target), skill('linked', 'Kept elsewhere', OFF))
  assert.equal(statSync(target).mode & 0o777, 0o664)
  assert(lstatSync(join(world.project, '.agents/skills/linked.md')).isSymbolicLink())
})

test('a skill that is moved and edited while off gets its own flag back', async () => {
  await set('manual', false)
  const moved = fileOf('moved')
  renameSync(join(world.project, fileOf('manual'), '..'), join(world.project, moved, '..'))
  world.write(moved, `${world.read(moved)}One more step.\n`)
  await eventually(async () => assert.match((await listed('manual')).path, /moved/))
  assert.deepEqual(await set('manual', true), {})
  assert.equal(world.read(moved), `${AS_SAVED.manual}One more step.\n`)
})

test('a skill that 0.4.0 switched off gets its flags from the state file', async () => {
  const path = world.write(fileOf('older'), skill('older', 'Off since 0.4.0', OFF))
  world.write(stateFile, JSON.stringify({ format: 1, skills: { [path]: { 'disable-model-invocation': 'yes' } } }))
  await eventually(async () => assert(await listed('older')))
  assert.deepEqual(await set('older', true), {})
  assert.equal(world.read(path), skill('older', 'Off since 0.4.0', 'disable-model-invocation: yes\n'))
  assert.deepEqual(JSON.parse(world.read(stateFile)), { format: 1, skills: {} })
  assert.equal(statSync(stateFile).mode & 0o777, 0o600)
})

test('a state file of another format is left alone, and so is the skill', async () => {
  world.write(stateFile, '{"format":2}')
  assert.equal((await set('nested', false)).error.code, 'bad-state')
  assert.deepEqual([world.read(stateFile), world.read(fileOf('nested'))], ['{"format":2}', AS_SAVED.nested])
  rmSync(stateFile)
})

test('front matter that cannot be edited safely is refused, as is an unknown skill', async () => {
  const before = world.read(fileOf('flow'))
  await browser.openTab('Skills')
  await browser.flip(browser.row('flow'))
  await shows(browser.row('flow').getByRole('alert'), /cannot be edited safely/)
  assert.equal(await browser.row('flow').getByRole('switch').isChecked(), true)
  assert.equal(world.read(fileOf('flow')), before)
  assert.equal((await set('../review', false)).error.code, 'gone')
})

test('a skill that comes with a package has no switch', async () => {
  const session = await world.newSession('--preset', 'unwatched')
  assert((await listed('packaged', session)).locked)
  assert.equal((await set('packaged', false, session)).error.code, 'locked')
})

test('a file that now declares another name is refused', async () => {
  await browser.closeSettings()
  const path = world.write(join(world.home, 'other/.agents/skills/old.md'), skill('old', 'Before'))
  const session = await world.newSession('--cwd', join(world.home, 'other'), '--preset', 'unwatched')
  assert(await listed('old', session))
  world.write(path, skill('new', 'After'))
  assert.equal((await set('old', false, session)).error.code, 'wrong-skill')
  assert.equal(world.read(path), skill('new', 'After'))
})
