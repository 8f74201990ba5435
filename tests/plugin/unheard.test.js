/** Errors that nobody hears end Harness. Here they would fail the test. */

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { test } from 'node:test'
import { setTimeout as pause } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { storeFile } from '../../host-plugin/bridge/harness/attachments.js'

test('an attachment that has gone before Harness reads it fails only its send', async () => {
  async function saveFileStream({ data }) {
    while (!data.errored) await pause(1)
    await pause(1)
    return Array.fromAsync(data)
  }
  const gone = fileURLToPath(new URL('no-such-file', import.meta.url))
  await assert.rejects(storeFile({ attachments: { saveFileStream } }, gone), { code: 'ENOENT' })
})

if (process.platform !== 'win32') {
  test('a merge that gets no pipes fails only its run', () => {
    const script = `
      import { openSync } from 'node:fs'
      import { QueueTurn } from '${new URL('../../host-plugin/bridge/runs/queue.js', import.meta.url)}'
      const { stdout } = process
      try { for (;;) openSync('/dev/null') } catch {}
      try { new QueueTurn({ binary: 'true', home: '/' }, {}) } catch (error) { stdout.write(error.message) }`
    const shell = 'ulimit -n 64 && exec "$0" --input-type=module -e "$1"'
    assert.match(execFileSync('sh', ['-c', shell, process.execPath, script]).toString(), /too many files open/)
  })
}
