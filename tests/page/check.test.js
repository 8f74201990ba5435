/** A check's failures in Harness's own chat. */

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startSuite } from './support/suite.js'

const { world, page } = await startSuite(world => world.setup())

test('each failure shows in the chat, the last one too, though no model is called for it', async () => {
  const check = 'echo x >> count; echo "broken $(wc -l < count | tr -d " ") times"; false'
  const options = ['--title', 'Checked', '--check', check, '--check-attempts', '2']
  const { run_id } = await world.baton('send', ...options, '@say Done.\n@on The check\n@say Mended.')
  await assert.rejects(world.baton('wait', run_id))
  await page.getByRole('treeitem', { name: 'Checked' }).click()
  await page.getByText('broken 1 times').waitFor()
  await page.getByText('broken 2 times').waitFor()
  await page.getByText('The run has ended as failed.').waitFor()
})
