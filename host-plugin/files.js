/** Writing files that other processes read. */

import { randomUUID } from 'node:crypto'
import { chmodSync, renameSync, rmSync, writeFileSync } from 'node:fs'

/**
 * Replaces a file at once: a reader sees the old content or the new. The file gets exactly `mode`, whatever the umask.
 * @param {string} path
 * @param {string | Uint8Array} data
 */
export function writeAtomic(path, data, mode = 0o600) {
  const temporary = `${path}.${randomUUID()}.tmp`
  try {
    writeFileSync(temporary, data, { mode, flag: 'wx' })
    chmodSync(temporary, mode)
    rename(temporary, path)
  } catch (error) {
    rmSync(temporary, { force: true })
    throw error
  }
}

/**
 * Windows refuses to replace a file while anybody has it open, be it a reader or a virus scanner. Nothing signals that
 * they are done, so the rename is repeated for two seconds.
 * @param {string} from
 * @param {string} to
 */
function rename(from, to) {
  for (let pauseMs = 1; ; pauseMs *= 2) {
    try {
      return renameSync(from, to)
    } catch (error) {
      const isInUse = ['EPERM', 'EACCES', 'EBUSY'].includes(Object(error).code)
      if (process.platform !== 'win32' || !isInUse || pauseMs > 1024) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs)
    }
  }
}
