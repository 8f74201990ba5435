/** Package managers fail when their cache is read-only, as the sandbox makes it. */

/** @import { Variables, Worktrees } from '../runs/worktrees.js' */
/** @import { Adjustment } from './environments.js' */
import { randomBytes } from 'node:crypto'
import { tmpdir } from 'node:os'
import { isAbsolute, join } from 'node:path'
import { contains } from '../home.js'

/**
 * Not pnpm's store, as it would write that folder's name into the user's `node_modules`. Not Cargo's or Go's either,
 * which serve read-only, and without which each command would compile every dependency again.
 */
const CACHES = { npm_config_cache: 'npm', UV_CACHE_DIR: 'uv', BUN_INSTALL_CACHE_DIR: 'bun' }

/** The name cannot be guessed, since another user who made the folder first could put code in it. */
const TEMPORARY = join(process.platform === 'linux' ? '/tmp' : tmpdir(), `dsh-baton-${randomBytes(8).toString('hex')}`)

/**
 * A worktree has caches of its own. Anywhere else they go to the temp folder, except on Windows, where the sandbox
 * keeps that folder's name to itself.
 * @param {Worktrees} worktrees
 * @returns {Adjustment}
 */
export const adjustForFolder = worktrees => (variables, { session, mode }) => {
  const { cwd = '' } = session.header
  const isConfined = mode === 'workspace-write' && process.platform !== 'win32'
  return worktrees.variables(session, cwd, variables) ?? (isConfined ? temporaryCaches(variables, cwd) : undefined)
}

/**
 * @param {Variables} variables
 * @param {string} folder A cache in here can be written, and stays.
 */
function temporaryCaches(variables, folder) {
  // npm notes in its cache when it last looked for an update, so with a new one it would look and nag each time.
  /** @type {Variables} */
  const changes = { npm_config_update_notifier: 'false' }
  for (const [name, tool] of Object.entries(CACHES)) {
    // npm takes its variables in any case.
    const given = Object.keys(variables).filter(own => own.toLowerCase() === name.toLowerCase())
    for (const spelling of given.length ? given : [name]) {
      const cache = variables[spelling]
      if (!cache || (isAbsolute(cache) && !contains(folder, cache))) changes[spelling] = join(TEMPORARY, tool)
    }
  }
  return changes
}
