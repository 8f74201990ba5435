/** The Runs view and the banner in the chat. */

import assert from 'node:assert/strict'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { bash, unconfined } from './support/rows.js'
import { shows, startSuite } from './support/suite.js'
import { eventually } from './support/world.js'

const { world, browser, page } = await startSuite(world => {
  world.write('list.txt', 'one\ntwo\nthree\n')
  world.write('.gitignore', '.env\n')
  world.commit()
})
const { view } = browser
const send = (title, ...words) => world.baton('send', '--title', title, ...words)
const run = (title, ...words) => world.baton('run', '--title', title, ...words)
const gate = name => join(world.root, name)
const press = (name, within = view) => within.getByRole('button', { name, exact: true }).click()
const banner = page.getByRole('complementary', { name: 'Runs' })
const badge = page.locator('.baton-badge')
const header = view.locator('header')

test('the Settings tab leads to the view, which says that there are no runs', async () => {
  await browser.openTab('Runs')
  await press('Open Runs', browser.panel)
  await browser.settings.waitFor({ state: 'hidden' })
  await shows(view, /Nothing has been delegated yet/)
})

for (const backend of ['baton', 'headless']) {
  test(`a run shows its title, activity and tokens as it works, and nothing polls: ${backend}`, async () => {
    const asked = []
    const note = request => request.url().includes('/dsh-baton/') && asked.push(request.url())
    const write = `@tool write ${JSON.stringify({ file_path: `${backend}.txt`, content: 'a\nb\n' })}`
    const script = [`@until ${gate(`${backend}-1`)}`, write, `@until ${gate(`${backend}-2`)}`, '@big 2000000']
    const { sender } = await world[backend]('send', [`<i>${backend}</i>`, ...script].join('\n'))
    const row = view.getByRole('listitem', { name: backend })
    await shows(row, new RegExp(`^<i>${backend}</i>[^]*Running`))
    page.on('request', note)
    world.write(gate(`${backend}-1`), '')
    await shows(view.getByRole('region', { name: 'In progress' }), /~\/project[^]*110 tokens\s+write: .*\.txt/)
    world.write(gate(`${backend}-2`), '')
    const finished = view.getByRole('region', { name: 'Finished' }).getByRole('listitem').first()
    await view.getByRole('region', { name: 'In progress' }).waitFor({ state: 'detached' })
    await shows(finished, new RegExp(`Completed[^]*${sender} · .* · \\d+ s · 220 tokens · 1 file changed \\+2 −0`))
    page.off('request', note)
    assert.deepEqual(asked, [])
    assert.doesNotMatch(JSON.stringify(await world.call('runs/list', { limit: 50 })), /x{100}/)
  })
}

test('a question counts in the badge, and is answered in the view', async () => {
  const questions = [{ id: 'db', question: 'Which database?', options: [{ label: 'SQLite' }, { label: 'MySQL' }] }]
  await send('Ask', `@tool ask_user_question ${JSON.stringify({ questions })}\n@result`)
  await shows(view.getByRole('region', { name: 'Needs you' }), /Needs input[^]*Asks a question\s+Which database\?/)
  await shows(badge, /^1$/)
  await press('Review Ask')
  await press('MySQL')
  await press('Answer')
  await shows(view.getByRole('region', { name: 'Reply' }), /MySQL/)
  await badge.waitFor({ state: 'detached' })
})

test('the chat of an engine’s run shows no crash, and leads to its approval', async () => {
  const file = gate('approved')
  const script = `keep going\n@until ${gate('busy')}\n${unconfined(`touch ${file} # \u202e`)}\n@big 2 ok`
  const { run_id } = await world.headless('send', '--attended', '--title', 'Busy', script)
  await browser.openRuns('Busy')
  await shows(view, /Running[^]*keep going/)
  assert.equal(await view.getByRole('button', { name: 'Open chat' }).count(), 0)
  await page.getByRole('treeitem', { name: 'Busy' }).click()
  await shows(banner, /at work outside this window/)
  await page.getByText('keep going').waitFor()
  assert.equal(await page.getByText('The DSH process exited').isVisible(), false)

  world.write(gate('busy'), '')
  await press('Review', banner)
  const request = view.getByRole('region', { name: 'Asks for approval' })
  await shows(request, new RegExp(`touch ${file} # .u\\{202e\\}\\s+In ${world.project}`))
  await press('Allow once')
  assert.equal((await world.baton('wait', run_id)).reply, 'okok')
  assert(existsSync(file))
  await press('Open chat')
  await page.getByText('okok').waitFor()
  assert.equal(await page.getByText('The DSH process exited').count(), 0)
})

test('a chat that is open while an engine finishes shows how it ended', async () => {
  await world.headless('send', '--title', 'Watched', `carry on\n@until ${gate('watched')}\n@big 2 done`)
  await page.getByRole('treeitem', { name: 'Watched' }).click()
  await shows(banner, /at work outside this window/)
  await page.getByText('carry on').waitFor()
  world.write(gate('watched'), '')
  await page.getByText('donedone').waitFor()
  assert.equal(await page.getByText('The DSH process exited').count(), 0)
})

test('Cancel ends a run on either backend, and its sender learns why', async () => {
  await browser.openRuns()
  for (const backend of ['baton', 'headless']) {
    const { run_id } = await world[backend]('send', '--title', `Stop ${backend}`, `@until ${gate('never')}`)
    await press(`Cancel Stop ${backend}`)
    await shows(browser.row(`Stop ${backend}`), /Cancelled/)
    assert.equal((await world.baton('status', run_id)).error.code, 'cancelled_in_window')
  }
})

test('the runs of a Harness that is killed turn to Interrupted live', async () => {
  await world.headless('send', '--title', 'Doomed', `@until ${gate('never')}`)
  await shows(browser.row('Doomed'), /Running/)
  const hosts = join(world.home, '.dsh-baton/hosts')
  const cards = readdirSync(hosts)
    .filter(name => name.endsWith('.json'))
    .map(name => JSON.parse(world.read(join(hosts, name))))
  process.kill(cards.find(card => card.kind === 'engine').pid, 'SIGKILL')
  await shows(browser.row('Doomed'), /Interrupted/)
})

test('a row has the command line’s warnings, and an opened run its check’s output', async () => {
  const script = `${bash('echo K=2 > .env; git branch worker')}\n${unconfined('true')}\n@say ok`
  const options = ['--check', 'echo 2 tests fail; exit 3', '--check-attempts', '1', '--permission', 'workspace-write']
  await assert.rejects(world.headless('run', '--title', 'Warned', ...options, script))
  await shows(browser.row('Warned'), /Failed\s+Check failed[^]*nobody could be asked: true[^]*git ignores: \.env/)
  await shows(browser.row('Warned'), /other branches: worker/)
  await press('Warned')
  await shows(view.getByRole('region', { name: 'Check' }), /exit 3\s+2 tests fail\s+1 attempt/)
})

test('a worktree stays out of the sidebar, and its chat has a banner that follows the merge', async () => {
  await run('Edit list', '--worktree', `${bash('sed -i s/two/2/ list.txt; printf "\\0" > a\\ b.bin')}\n@say edited`)
  await browser.openRuns('Edit list')
  await shows(view, /Not merged[^]*a b\.bin\s+binary/)
  await shows(browser.row('list.txt').locator('[data-diff]'), /list\.txt:1\s+one\s+two\s+2\s+three/)
  await press('Open chat')
  await shows(banner, /works in a worktree of ~\/project/)
  assert.deepEqual((await world.baton('workspaces')).workspaces.map(({ path }) => path), [world.project])

  await press('Review', banner)
  await press('Merge')
  await shows(header, /Merged[^]*has not been checked/)
  assert.equal(world.read('list.txt'), 'one\n2\nthree\n')
  await press('Open chat')
  await shows(banner, /was merged into ~\/project/)

  await page.getByRole('button', { name: /^New session$/i }).last().click()
  await banner.waitFor({ state: 'detached' })
  await page.getByRole('textbox', { name: /\/ commands/ }).fill('my own chat')
  await page.keyboard.press('Enter')
  await page.getByText('echo: my own chat').waitFor()
  assert.equal((await world.baton('sessions')).sessions[0].cwd, world.project)
})

test('work whose check failed is merged only at a second, explicit press', async () => {
  const options = ['--worktree', '--check', 'false', '--check-attempts', '1']
  await assert.rejects(run('Red', ...options, `${bash('echo red > red.txt')}\n@say edited`))
  await browser.openRuns('Red')
  await press('Merge')
  await shows(header, /Merge anyway/)
  assert.ok(!existsSync(join(world.project, 'red.txt')))
  await press('Merge anyway')
  await shows(header, /Merged/)
  assert.equal(world.read('red.txt'), 'red\n')
})

test('a conflict changes nothing and shows its lines, and a discard can be undone', async () => {
  const { cwd } = await run('Clash', '--worktree', `${bash('sed -i s/three/drei/ list.txt')}\n@say edited`)
  world.write('list.txt', 'one\n2\ntrois\n')
  await browser.openRuns('Clash')
  await press('Merge')
  await shows(header, /Nothing was changed[^]*trois[^]*drei[^]*Have the worker resolve it/)
  await press('Discard')
  await shows(header, /Discarded/)
  await press('Undo')
  await shows(view, /Not merged[^]*What a merge would bring[^]*drei/)
  assert.match(world.read(join(cwd, 'list.txt')), /drei/)
})

test('the worker resolves a conflict, in a run that the view goes on to', async () => {
  const mend = `@on list.txt\n${bash("printf 'one\\n2\\nboth\\n' > list.txt")}\n@say resolved`
  await run('Resolve', '--worktree', `${bash('sed -i s/trois/tres/ list.txt')}\n@say edited\n${mend}`)
  world.write('list.txt', 'one\n2\ntre\n')
  await browser.openRuns('Resolve')
  await press('Merge')
  await press('Have the worker resolve it')
  await shows(view, /Merged[^]*Reply\s+resolved/)
  assert.equal(world.read('list.txt'), 'one\n2\nboth\n')
})

test('a follow-up becomes a run of the same session, and its edits can be undone', async () => {
  const { session_id } = await run('Talk', 'hello')
  await browser.openRuns('Talk')
  await view.getByRole('textbox', { name: 'Follow-up' }).fill(`--later\n${bash('echo x > later.txt')}\n@say made`)
  await press('Send')
  await shows(view, /Message\s+--later[^]*Reply\s+made[^]*later\.txt/)
  assert.equal((await world.baton('runs')).runs[0].session_id, session_id)
  await press('Undo')
  await shows(header, /Undone/)
  assert(!existsSync(join(world.project, 'later.txt')))
})

test('the whole job: a batch is followed live, a task is approved, and a diff is read, merged and undone', async () => {
  const plan = {
    '1-parser': `${bash('echo parse > parser.txt')}\n@until ${gate('parser')}`,
    '2-install': `${unconfined(`touch ${gate('installed')}`)}\n${bash('echo lock > lock.txt')}`,
    '3-docs': bash('echo docs > docs.txt'),
  }
  for (const [name, script] of Object.entries(plan)) world.write(join(world.root, 'plan', name), `${script}\n@say done`)
  await browser.openRuns()
  const sent = world.baton('run', '--batch', gate('plan'), '--worktree', '--jobs', '2', '--check', 'test -f list.txt')
  await shows(browser.row('1-parser'), /Running[^]*bash: echo parse/)
  await shows(browser.row('3-docs'), /Queued/)
  await shows(view.getByRole('region', { name: 'Needs you' }), /~\/project · Batch of 3, 0 ended\s+2-install/)

  await press('Review 2-install')
  await press('Allow once')
  await shows(header, /Completed\s+Check passed/)
  assert(existsSync(gate('installed')))
  world.write(gate('parser'), '')
  const { runs } = await sent

  await browser.openRuns('1-parser')
  await shows(browser.row('parser.txt').locator('[data-diff]'), /parse$/)
  await press('Merge')
  await shows(header, /Merged/)
  assert.equal(world.read('parser.txt'), 'parse\n')
  await press('Undo')
  await shows(header, /Undone/)
  assert(!existsSync(join(world.project, 'parser.txt')))

  await browser.openRuns()
  await press('Merge 2')
  await shows(view.getByRole('region', { name: 'Finished' }), /Batch of 3, 3 ended[^]*2-install[^]*3-docs/)
  assert.deepEqual([world.read('lock.txt'), world.read('docs.txt')], ['lock\n', 'docs\n'])
  assert.equal((await world.baton('status', runs[2].run_id)).outcome, 'merged')
})

test('Cancel all ends a batch’s tasks, begun or not', async () => {
  const tasks = world.write(join(world.root, 'tasks'), `@until ${gate('never')}\n`.repeat(3))
  const { batch_id } = await world.baton('send', '--batch', tasks, '--jobs', '1')
  await press('Cancel all')
  await view.getByRole('region', { name: 'In progress' }).waitFor({ state: 'detached' })
  assert.deepEqual((await world.baton('status', batch_id)).runs.map(({ state }) => state), Array(3).fill('cancelled'))
})

test('the chat of an archived session is restored as it is opened', async () => {
  await run('Shelved', 'put away')
  const row = page.getByRole('treeitem', { name: 'Shelved' })
  await row.hover()
  await row.getByRole('button', { name: /^Archive/ }).click()
  await browser.openRuns('Shelved')
  await press('Restore and open chat')
  await page.getByText('echo: put away').waitFor()
})

test('a worktree that a typed follow-up made can be merged, and a queued merge’s remarks are shown', async () => {
  world.write('draft.txt', 'never committed')
  await run('Tidy', '--merge', `${bash('rm draft.txt')}\n@say tidied`)
  await browser.openRuns('Tidy')
  await shows(header, /Merged[^]*deleted files that git does not have, which Undo restores: draft\.txt/)
  await press('Open chat')
  await page.getByRole('textbox', { name: /\/ commands/ }).fill(`go on\n${bash('echo x > typed.txt')}\n@big 2 typed`)
  await page.keyboard.press('Enter')
  await page.getByText('typedtyped').waitFor()
  await shows(banner, /works in a worktree/)
  await press('Review', banner)
  await press('Merge')
  await shows(header, /Merged/)
  assert.equal(world.read('typed.txt'), 'x\n')
})

test('older runs are behind Show more, newest first, but one that needs the person is shown at once', async () => {
  const { run_id } = await run('Forgotten', '--worktree', 'hello')
  // The index is what orders runs, and this one now stands before all others.
  const days = join(world.home, '.dsh-baton/days')
  for (const day of readdirSync(days)) {
    const lines = world.read(join(days, day)).split('\n')
    world.write(join(days, day), lines.filter(line => !line.includes(run_id)).join('\n'))
    for (const line of lines.filter(line => line.includes(run_id))) world.write(join(days, '2020-01-01'), `\n${line}`)
  }
  world.writeRuns(400)
  await page.reload()
  await browser.openRuns()
  await shows(view.getByRole('region', { name: 'Needs you' }), /Forgotten/)
  const rows = view.getByRole('region', { name: 'Finished' }).getByRole('listitem')
  for (const count of [50, 100, 200]) {
    await eventually(async () => assert.equal(await rows.count(), count))
    await press('Show more')
  }
  await eventually(async () => assert.equal(await rows.count(), 400))
  await press('Show more')
  await shows(rows.last(), /Old task 399/)
})
