// What takes too long for a test against Harness.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { openRequest } from '../../host-plugin/bridge/runs/requests.js'

test('after 30 minutes an engine refuses an open request, and a window keeps it', async ({ mock }) => {
  mock.timers.enable({ apis: ['setTimeout'] })
  const [engine, window] = ['headless', 'host'].map(backend => {
    const run = { record: { backend }, terms: { attended: true }, requests: [] }
    const lane = { tracker: { owners: () => [run] }, review() {} }
    return { run, answer: openRequest(lane, { kind: 'approval', tool: 'bash' }, new AbortController().signal) }
  })
  mock.timers.tick(30 * 60 * 1000 - 1)
  assert.equal(engine.run.requests.length, 1)
  mock.timers.tick(1)
  assert.deepEqual(await engine.answer, { approve: false, unattended: true })
  assert.deepEqual([engine.run.requests.length, window.run.requests.length], [0, 1])
})
