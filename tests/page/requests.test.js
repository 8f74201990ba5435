/** Harness's own card beside a caller who can answer too. */

import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { unconfined } from './support/rows.js'
import { startSuite } from './support/suite.js'

const { world, page } = await startSuite()
const allow = page.getByRole('button', { name: 'Allow once' })

/** Sends a task that asks to write outside its sandbox, and opens its session at the card. */
async function ask(title) {
  const file = join(world.root, title)
  const { run_id } = await world.baton('send', '--title', title, unconfined(`touch ${file}`))
  await page.getByRole('treeitem', { name: title }).click()
  await allow.waitFor()
  assert.equal((await world.baton('status', run_id)).state, 'needs_input')
  return { run_id, file }
}

test('a person who grants on the card comes first, and the caller is told so', async () => {
  const { run_id, file } = await ask('Granted')
  await allow.click()
  assert.equal((await world.baton('wait', run_id)).denied, undefined)
  assert.ok(existsSync(file))
  await assert.rejects(world.baton('answer', run_id, '--deny'), error => error.stdout.includes('no_request'))
})

test('a refusal on the card is listed, and is not one for want of a person', async () => {
  const { run_id, file } = await ask('Rejected')
  await page.getByRole('button', { name: 'Reject', exact: true }).click()
  assert.deepEqual((await world.baton('wait', run_id)).denied, [{ tool: 'bash', command: `touch ${file}` }])
})

test('a caller who answers first takes the card away', async () => {
  const { run_id, file } = await ask('Answered')
  await world.baton('answer', run_id, '--approve')
  await allow.waitFor({ state: 'hidden' })
  await world.baton('wait', run_id)
  assert.ok(existsSync(file))
})

test('a question’s card goes too when the caller answers it', async () => {
  const questions = [{ id: 'db', question: 'Which database?', options: [{ label: 'SQLite' }, { label: 'PostgreSQL' }] }]
  const { run_id } = await world.baton(
    'send',
    '--title',
    'Question',
    `@tool ask_user_question ${JSON.stringify({ questions })}`,
  )
  await page.getByRole('treeitem', { name: 'Question' }).click()
  const option = page.getByRole('radio', { name: 'SQLite' })
  await option.waitFor()
  await world.baton('answer', run_id, 'PostgreSQL')
  await option.waitFor({ state: 'hidden' })
  assert.equal((await world.baton('wait', run_id)).state, 'completed')
})
