/**
 * Which runs worked in one folder at the same time, in this Harness or another. Each has a file in `writers/` while it
 * works: its folder on the first line, and then the id of every run that came in after it.
 */

import { appendFileSync, constants, readFileSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { writeAtomic } from '../../files.js'
import { contains } from '../home.js'
import { RUN_ID } from './store.js'

/**
 * @param {string} home
 * @param {string} runId
 * @param {string} folder
 * @returns {() => string[]} Leaves the folder, and gives the ids of the runs that shared it.
 */
export function enterFolder(home, runId, folder) {
  const writers = join(home, 'writers')
  const own = join(writers, runId)
  // Writing before looking means that of two runs that come in together, at least one sees the other.
  writeAtomic(own, JSON.stringify({ folder, pid: process.pid }))
  const earlier = readdirSync(writers).filter(
    id => id !== runId && RUN_ID.test(id) && greet(join(writers, id), runId, folder),
  )
  return () => {
    const later = readFileSync(own, 'utf8').split('\n').slice(1)
    rmSync(own)
    return [...new Set([...earlier, ...later])]
  }
}

/**
 * Signs another run's file if that run is at work in an overlapping folder.
 * @param {string} path
 * @param {string} runId
 * @param {string} folder
 */
function greet(path, runId, folder) {
  try {
    const other = JSON.parse(readFileSync(path, 'utf8').split('\n', 1)[0])
    if (!contains(other.folder, folder) && !contains(folder, other.folder)) return false
    process.kill(other.pid, 0)
    appendFileSync(path, `\n${runId}`, { flag: /** @type {any} */ (constants.O_WRONLY | constants.O_APPEND) })
    return true
  } catch {
    return false // That run has just left, or its Harness died.
  }
}
