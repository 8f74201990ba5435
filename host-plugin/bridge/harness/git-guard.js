/**
 * Keeps a task from leaving the sandbox through git. Around each turn, a window's change tracker runs git outside the
 * sandbox, and git runs the monitor, filters and hooks of a `.git` that the task can write. No option turns all of
 * those off, and a look at the configuration first would race with the task. So for a delegated session that git is
 * shown no repository, and the tracker falls back on listing the edits of the file tools.
 */

/** @import { Spawn } from './subprocess.js' */
/** @import { Harness } from './types.js' */
import { basename, join } from 'node:path'
import { contains } from '../home.js'
import { isDelegated, isTaskFolder, noteDelegations } from './delegated.js'
import { intercept } from './subprocess.js'

/** A confined command starts with its launcher instead, and any other with a shell. */
const GIT = /^git(\.\w+)?$/i

/** What the page runs to show a change from before the session was delegated. Either can only run a lazy fetch. */
const OBJECT_READERS = ['ls-tree', 'cat-file']

let isGuarded = false

/**
 * Guards for as long as Harness runs, since sessions outlast the plugin, and the tracker still runs as Harness quits.
 * @param {Harness} harness
 * @param {string} home
 */
export function guardGit(harness, home) {
  if (isGuarded) return
  isGuarded = true
  noteDelegations(harness)
  intercept(harness, 'spawn', (spawn, start) => {
    if (!GIT.test(basename(spawn.argv[0])) || !isExposed(harness, home, spawn)) return start(spawn)
    const limit = OBJECT_READERS.includes(spawn.argv[1])
      ? { GIT_ALLOW_PROTOCOL: 'none' }
      : { GIT_DIR: join(home, 'no-repository') }
    return start({ ...spawn, env: { ...spawn.env, ...limit } })
  })
}

/**
 * Whether this git would read what a confined task may have written.
 * @param {Harness} harness
 * @param {string} home
 * @param {Spawn} spawn
 */
function isExposed(harness, home, { cwd }) {
  const { agents, sandboxPolicy } = harness
  const session = agents.currentInitiator()?.session
  if (session && sandboxPolicy.resolve({ session }).mode === 'danger-full-access') return false
  if (isTaskFolder(home, cwd)) return true
  if (session) return isDelegated(harness, session)
  // Nothing says whose it is, so it may be for any session in that repository.
  return agents.list().some(({ session }) => contains(cwd, session.header.cwd) && isDelegated(harness, session))
}
