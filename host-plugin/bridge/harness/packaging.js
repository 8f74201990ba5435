/** A shortcut past the slowest step of an engine's first task on the PyPI build of Harness. */

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const LOCK_ADDON = /^\/snapshot\/.*\/node-addon-system-[^/]+\/.*\/system\.node$/

/**
 * That build keeps its native addons inside the executable. Before it loads the 17 kB one that locks sessions, it
 * unpacks or hashes all 81 MB of Harness's packages, which is a quarter of the first task. The addon stands alone, so a
 * copy of just that file does as well. Other builds, and other addons, load as they would.
 * @param {string} folder The engine's own, where no task can write.
 */
export function loadLockAddonDirectly(folder) {
  const { dlopen } = process
  process.dlopen = (module, file, ...flags) => {
    if (!LOCK_ADDON.test(file)) return dlopen(module, file, ...flags)
    const copy = join(folder, 'system.node')
    try {
      writeFileSync(copy, readFileSync(file))
      dlopen(module, copy, ...flags)
    } catch {
      dlopen(module, file, ...flags) // The home may be full, or on a file system that forbids programs.
    }
  }
}
