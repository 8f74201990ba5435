/** A plugin that hangs its Harness, once the file `hang` appears in `HANG_FOLDER`, with a command of its own running. */

import { spawn } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

/** Holds a connection to the test for as long as it lives. */
const HOLD = `import os, socket; socket.create_connection(('127.0.0.1', int(os.environ['HANG_PORT']))).recv(1)`

export function apply() {
  const { HANG_FOLDER, HANG_PYTHON } = process.env
  // Detached, as Harness starts a task's commands.
  spawn(HANG_PYTHON, ['-c', HOLD], { detached: true, stdio: 'ignore' }).unref()
  setInterval(() => {
    if (!existsSync(join(HANG_FOLDER, 'hang'))) return
    writeFileSync(join(HANG_FOLDER, 'hung'), '')
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)
  }, 20).unref()
}
