import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { shows, startSuite } from './support/suite.js'

const { world, browser, page } = await startSuite(world => void execFileSync('git', ['init', '-q', world.project]))
const send = (title, script) => world.baton('send', '--title', title, script)
const gate = name => join(world.root, name)

test('with no runs the tab says so', async () => {
  await browser.openTab('Runs')
  await shows(browser.panel, /Nothing has been delegated yet/)
})

test('a run appears and finishes live, with its facts, and nothing polls', async () => {
  const asked = []
  const note = request => request.url().includes('runs/list') && asked.push(request)
  const write = `@tool write ${JSON.stringify({ file_path: 'notes.txt', content: 'a\nb\n' })}`
  const { sender } = await send('Write <i>notes</i>', `${write}\n@until ${gate('notes')}\n@big 2000000`)
  const row = browser.row('Write <i>notes</i>')
  await shows(row, /Running/)
  page.on('request', note)
  world.write(gate('notes'), '')
  await shows(row, new RegExp(`Completed[^]*${sender} · ~/project · .* · \\d+ s · 220 tokens[^]*1 file changed`))
  await row.getByText('1 file changed').click()
  await shows(row, /notes\.txt\s+\+2 −0/)
  assert.deepEqual(asked, [])
  assert.doesNotMatch(JSON.stringify(await world.call('runs/list', { limit: 50 })), /xxxx/)
})

test('an open request is shown, and Cancel ends its run', async () => {
  const questions = [{ id: 'db', question: 'Which database?' }]
  const { run_id } = await send('Ask', `@tool ask_user_question ${JSON.stringify({ questions })}`)
  await shows(browser.row('Ask'), /Needs input[^]*Asks a question\s+Which database\?/)
  await browser.row('Ask').getByRole('button', { name: 'Cancel' }).click()
  await shows(browser.row('Ask'), /Cancelled/)
  assert.equal((await world.baton('runs')).runs.find(run => run.run_id === run_id).state, 'cancelled')
})

test('an engine’s run is shown live, and can be cancelled', async () => {
  await world.headless('send', '--title', 'Elsewhere', `@until ${gate('never')}`)
  await shows(browser.row('Elsewhere'), /Running[^]*headless/)
  await browser.row('Elsewhere').getByRole('button', { name: 'Cancel' }).click()
  await shows(browser.row('Elsewhere'), /Cancelled/)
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

test('Open closes Settings and shows the session, from either backend', async () => {
  await world.baton('run', '--title', 'Here', 'in the window')
  await world.headless('run', '--title', 'There', 'in the engine')
  for (const [title, reply] of [
    ['Here', 'echo: in the window'],
    ['There', 'echo: in the engine'],
  ]) {
    await browser.openTab('Runs')
    await browser.row(title).getByRole('button', { name: 'Open' }).click()
    await browser.settings.waitFor({ state: 'hidden' })
    await page.getByText(reply).waitFor()
  }
})

test('opening a session that an engine is working in does not disturb the run', async () => {
  const { run_id } = await world.headless('send', '--title', 'Busy', `keep going\n@until ${gate('busy')}\n@say ended`)
  await browser.openTab('Runs')
  await browser.row('Busy').getByRole('button', { name: 'Open' }).click()
  await page.getByText('keep going').waitFor()
  world.write(gate('busy'), '')
  assert.match(JSON.stringify(await world.baton('wait', run_id)), /"reply":"ended"/)
})

test('older runs are behind Show more, newest first', async () => {
  world.writeRuns(60)
  await browser.openTab('Runs')
  await browser.row('There').waitFor()
  const titles = () => browser.panel.locator('.baton-title').allTextContents()
  assert.deepEqual([(await titles()).length, (await titles())[0]], [50, 'Busy'])
  await browser.panel.getByRole('button', { name: 'Show more' }).click()
  await browser.row('Old task 59').waitFor()
  assert.equal((await titles()).at(-1), 'Old task 59')
})
