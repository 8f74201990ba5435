import assert from 'node:assert/strict'
import { lstatSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, test } from 'node:test'
import { bridgeRow } from './support/rows.js'
import { shows, startSuite } from './support/suite.js'

const command = (text, more) => ({ type: 'command', command: text, ...more })
const LINT = 'npm run lint && echo "完成 100%"'
const SETTINGS = JSON.stringify({
  env: { SERVICE_LOGIN: 'env-hush' },
  statusLine: command(LINT),
  hooks: {
    PreToolUse: [{ matcher: 'Bash|Edit', hooks: [command('guard --token flag-hush'), command(LINT)] }],
    Stop: [{ hooks: [command(LINT), { type: 'prompt', prompt: 'Done?' }, command('notify', { args: ['now'] })] }],
    Notification: [{ hooks: [command('say hello')] }],
  },
}, null, '\t').replaceAll('\n', '\r\n')

let file
const { world, browser } = await startSuite(world => {
  file = world.write(join(world.home, 'dotfiles/claude.json'), SETTINGS, { mode: 0o640 })
  mkdirSync(join(world.home, '.claude'))
  symlinkSync(file, join(world.home, '.claude/settings.json'))
  world.write(join(world.home, '.codex/hooks.json'), JSON.stringify({ Stop: [{ hooks: [command('codex-stop')] }] }))
  world.write('.claude/settings.json', '{\n  "env": { "A": "env-hush" }\n  "hooks": {}\n}')
  return { profile: [{ insert: [bridgeRow(world, join(world.home, '.claude/settings.json'))] }] }
})
const loadedByBridge = () => world.read(join(world.root, 'bridge-loaded.json'))
const group = name => browser.panel.getByRole('region', { name })
const stopHook = browser.row('Stop npm run lint && echo •••')

beforeEach(async () => {
  world.write(file, SETTINGS)
  await browser.openTab('Hooks')
  await stopHook.waitFor()
})

test('a mounted file shows event, matcher and command, and why a hook has no switch', async () => {
  await shows(group('dotfiles/claude.json'), /Mounted/)
  await shows(browser.row('PreToolUse guard --token •••'), /Bash\|Edit/)
  await shows(browser.row('Notification say •••'), /skips this event/)
  await shows(browser.row('Stop Done?'), /only commands/)
  await shows(browser.row('Stop notify •••'), /has “args”/)
  assert.equal(await browser.panel.getByRole('switch').count(), 3)
  assert.doesNotMatch(JSON.stringify(await world.call('hooks/list')), /hush/)
})

test('a click reveals a command as written, in a listed file alone', async () => {
  await stopHook.getByRole('button', { name: 'Reveal' }).click()
  await shows(stopHook, /echo "完成 100%"/)
  const path = world.write('unlisted.json', SETTINGS)
  assert.equal((await world.call('hooks/reveal', { path, id: 'Stop/0/0' })).error.code, 'gone')
})

test('a file that was edited after its bridge read it says so, until it is reloaded', async () => {
  const edited = SETTINGS.replace('say hello', 'shout')
  world.write(file, edited)
  await browser.openTab('Hooks')
  await shows(group('dotfiles/claude.json'), /Changed since loaded/)
  await browser.panel.getByRole('button', { name: 'Reload' }).click()
  await shows(group('dotfiles/claude.json'), /Mounted/)
  assert.equal(loadedByBridge(), edited)
})

test('the switch changes one command, reloads the bridge, and restores the file', async () => {
  await browser.flip(stopHook)
  const expected = JSON.parse(SETTINGS)
  const off = 'exit 0 # switched off in Harness: npm run lint %26%26 echo %5C%22完成 100%25%5C%22'
  expected.hooks.Stop[0].hooks[0].command = off
  assert.deepEqual(JSON.parse(world.read(file)), expected)
  assert.equal(loadedByBridge(), world.read(file))
  assert.equal(await stopHook.getByRole('switch').isChecked(), false)

  await browser.flip(stopHook)
  assert.equal(world.read(file), SETTINGS)
  assert.equal(loadedByBridge(), SETTINGS)
  assert.equal(statSync(file).mode & 0o777, 0o640)
  assert(lstatSync(join(world.home, '.claude/settings.json')).isSymbolicLink())
})

test('a switch is refused if the file has changed, and works once the page has caught up', async () => {
  const edited = SETTINGS.replace('say hello', 'say goodbye')
  world.write(file, edited)
  await browser.flip(stopHook)
  await shows(stopHook.getByRole('alert'), /changed after it was read/)
  assert.equal(world.read(file), edited)
  await browser.flip(stopHook)
  assert.match(world.read(file), /switched off[^]*say goodbye/)
})

test('files that no bridge reads are marked, and read-only', async () => {
  await shows(group('.codex/hooks.json'), /Not mounted[^]*codex-stop/)
  assert.equal(await group('.codex/hooks.json').getByRole('switch').count(), 0)
  const { path, version, hooks } = (await world.call('hooks/list')).files.find(file => file.bridge === 'unmounted')
  const answer = await world.call('hooks/switch', { path, version, id: hooks[0].id, enabled: false })
  assert.equal(answer.error.code, 'not-mounted')
})

test('the hooks in Codex’s config.toml are listed, however they are written', async () => {
  const path = world.write(join(world.home, '.codex/config.toml'), [
    '\uFEFFtoken = "env-hush" # hooks', 'hooks.Stop = [{ hooks = [{ type = "command", command = "inline" }] }]',
    '[[hooks.PreToolUse]]', "matcher = '^Bash$'", '[[hooks.PreToolUse.hooks]]', "command = '''guard --pat flag-hush'''",
    '[hooks.state."a:stop:0:0"]', 'trusted_hash = "sha256:1"',
  ].join('\r\n'))
  await browser.openTab('Hooks')
  await shows(group('.codex/config.toml'), /Not mounted[^]*inline[^]*\^Bash\$\s+guard --pat •••/)
  world.write(path, 'token = "env-hush\n[hooks]')
  await browser.openTab('Hooks')
  await shows(group('.codex/config.toml').getByRole('alert'), /not valid TOML .* on line 1/)
  assert.doesNotMatch(JSON.stringify(await world.call('hooks/list')), /hush/)
  rmSync(path)
})

test('a hook that is off can be restored in a file that no bridge reads', async () => {
  const text = line => JSON.stringify({ hooks: { Stop: [{ hooks: [command(line)] }] } })
  world.write('.codex/hooks.json', text('exit 0 # switched off in Harness: make'))
  await browser.openTab('Hooks')
  await browser.row('Stop make').getByRole('switch').click()
  await browser.row('Stop make').getByRole('switch').waitFor({ state: 'detached' })
  assert.equal(world.read('.codex/hooks.json'), text('make'))
})

test('a broken file is named with its line, and not quoted', async () => {
  await shows(group('project/.claude/settings.json').getByRole('alert'), /^\S+ is not valid JSON\. Correct line 3 in/)
})

test('a file with a byte order mark and comments is read and switched, with a warning', async () => {
  const saved = `\uFEFF// mine\r\n${SETTINGS}`
  world.write(file, saved)
  await browser.openTab('Hooks')
  await shows(group('dotfiles/claude.json').getByRole('alert'), /reads only plain JSON/)
  await browser.flip(stopHook)
  assert.match(world.read(file), /switched off/)
  await browser.flip(stopHook)
  assert.equal(world.read(file), saved)
})
