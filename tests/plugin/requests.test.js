// What takes too long for a test against Harness.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { openRequest } from '../../host-plugin/bridge/runs/requests.js'
import { Run } from '../../host-plugin/bridge/runs/run.js'

test('after 30 minutes an engine refuses an open request, and a window keeps it', async ({ mock }) => {
  mock.timers.enable({ apis: ['setTimeout'] })
  const [engine, window] = ['headless', 'host'].map(backend => {
    const run = new Run({ backend }, { attended: true })
    const session = { owners: () => [run], review() {} }
    return { run, answer: openRequest(session, { kind: 'approval', tool: 'bash' }, new AbortController().signal) }
  })
  mock.timers.tick(30 * 60 * 1000 - 1)
  assert.equal(engine.run.request.shown.tool, 'bash')
  mock.timers.tick(1)
  assert.deepEqual(await engine.answer, { approve: false, unattended: true })
  assert.deepEqual([engine.run.request, window.run.request.shown.tool], [undefined, 'bash'])
})
