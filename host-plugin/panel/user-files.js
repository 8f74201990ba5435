/** Reading and replacing files that belong to the user. All of it is synchronous, so two edits never interleave. */

import { createHash } from 'node:crypto'
import { accessSync, constants, existsSync, lstatSync, mkdirSync, readFileSync, readlinkSync, realpathSync, statSync }
  from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path'
import { contains } from '../bridge/home.js'
import { writeAtomic } from '../files.js'
import { Refusal } from './refusal.js'

export const MAX_FILE_BYTES = 1024 * 1024

/** The version of a file that does not exist. */
export const MISSING = 'missing'

/**
 * A file's exact text, with any byte order mark, and a version that changes with it. A missing file is empty.
 * @param {string} path
 */
export function readText(path) {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats) return { text: '', version: MISSING }
  if (!stats.isFile()) throw new Refusal('not-text', { path })
  if (stats.size > MAX_FILE_BYTES) throw new Refusal('file-too-large', { path })
  const bytes = readFileSync(path)
  try {
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)
    return { text, version: createHash('sha256').update(bytes).digest('hex') }
  } catch {
    throw new Refusal('not-text', { path })
  }
}

/**
 * The text of a file that must still be at `version`.
 * @param {string} path
 * @param {string} version
 */
export function readUnchanged(path, version) {
  const file = readText(path)
  if (file.version !== version) throw new Refusal('changed', { path })
  return file.text
}

/**
 * Replaces a file at once, through any link, keeping its mode.
 * @param {string} path
 * @param {string} text
 */
export function replaceText(path, text) {
  const target = realTarget(path)
  const stats = statSync(target, { throwIfNoEntry: false })
  // A rename would succeed on a read-only file.
  if (stats && !(stats.mode & 0o222)) throw new Refusal('read-only', { path })
  if (stats) accessSync(target, constants.W_OK)
  mkdirSync(dirname(target), { recursive: true })
  writeAtomic(target, text, stats ? stats.mode & 0o7777 : 0o644)
}

/**
 * Where a write to `path` lands, even if that file, or the one that it links to, does not exist yet.
 * @param {string} path
 * @returns {string}
 */
export function realTarget(path) {
  // This throws on a loop of links, which ends the recursion.
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync.native(path)
  if (dirname(path) === path) return path
  const folder = realTarget(dirname(path))
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
  return isLink ? realTarget(resolve(folder, readlinkSync(path))) : join(folder, basename(path))
}

/**
 * The folders from a project's root down to `cwd`. The root is the nearest that holds a marker, else `cwd` itself.
 * @param {string} cwd
 * @param {string[]} markers
 */
export function projectFolders(cwd, markers) {
  const folders = [resolve(cwd)]
  while (!markers.some(marker => existsSync(join(folders[0], marker)))) {
    if (dirname(folders[0]) === folders[0]) return [resolve(cwd)]
    folders.unshift(dirname(folders[0]))
  }
  return folders
}

/**
 * A path as the page shows it.
 * @param {string} path
 */
export function labelOf(path) {
  return isAbsolute(path) && contains(homedir(), path) ? join('~', relative(homedir(), path)) : path
}
