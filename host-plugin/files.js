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
    renameSync(temporary, path)
  } catch (error) {
    rmSync(temporary, { force: true })
    throw error
  }
}
