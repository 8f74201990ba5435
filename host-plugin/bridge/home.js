/** `$DSH_BATON_HOME`: where it is, and small helpers for what lies in it. */

import { chmodSync, existsSync, mkdirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, join, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Refusal } from './errors.js'

const FOLDERS = ['hosts', 'tickets', 'runs', 'days', 'writers', 'sidebar', 'worktrees']

/**
 * The path that a variable holds, if it is set.
 * @param {string} name
 */
export function pathVariable(name) {
  const value = process.env[name]
  return value ? resolve(value.replace(/^~(?=$|[\\/])/, homedir)) : undefined
}

/** Finds the home, and makes it and its folders owner-only. */
export function openHome() {
  // A desktop app does not get the shell's variables, but an installed plugin lies in `<home>/app/host`.
  const here = resolve(fileURLToPath(new URL('..', import.meta.url)))
  // On a drive that cannot hold a link, `setup` gives the profile a copy that names its original.
  const plugin = readJson(join(here, 'copy-of.json')) ?? here
  const above = resolve(plugin, '..', '..')
  const home =
    pathVariable('DSH_BATON_HOME') ?? (join(above, 'app', 'host') === plugin ? above : join(homedir(), '.dsh-baton'))
  for (const folder of FOLDERS) mkdirSync(join(home, folder), { recursive: true, mode: 0o700 })
  chmodSync(home, 0o700)
  return realpathSync.native(home)
}

/**
 * A JSON file's value, or nothing if the file is missing or torn.
 * @param {string} path
 * @returns {any}
 */
export function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, 'utf8'))
  } catch {
    return undefined
  }
}

/**
 * A caller's path as the disk spells it, if it exists: links, case and Unicode forms all give one folder several names.
 * @param {string} path
 */
export const asOnDisk = path => (isAbsolute(path) && existsSync(path) ? realpathSync.native(path) : path)

/**
 * Whether `path` is `folder` or lies inside it.
 * @param {string} folder
 * @param {string} path
 */
export function contains(folder, path) {
  const way = relative(folder, path)
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way)
}

/**
 * The real path of a folder that a task may work in.
 * @param {string} home
 * @param {string} path
 */
export function workFolder(home, path) {
  if (!isAbsolute(path)) throw new Refusal('bad_folder', `${path} is a relative path; give the folder's absolute path`)
  if (!existsSync(path) || !statSync(path).isDirectory()) {
    throw new Refusal('bad_folder', `there is no folder ${path}; create it, or start a new session in another`)
  }
  const real = realpathSync.native(path)
  // A task that could write tickets could raise its own permission.
  if (contains(home, real) && !/^(scratch($|[\\/])|worktrees[\\/])/.test(relative(home, real))) {
    throw new Refusal('bad_folder', `${path} belongs to dsh-baton itself; choose a project folder`)
  }
  return real
}
