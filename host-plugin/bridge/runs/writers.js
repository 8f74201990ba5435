/**
 * Which runs worked in one folder at the same time, in this Harness or another. Each has a file in `writers/` while it
 * works: its folder on the first line, and then the id of every run that came in after it.
 */

/** @import { Changes } from '../../types.js' */
/** @import { ToolCall } from './evidence.js' */
import { appendFileSync, constants, readFileSync, readdirSync, rmSync } from 'node:fs'
import { join, posix, relative, sep } from 'node:path'
import { writeAtomic } from '../../files.js'
import { contains } from '../home.js'
import { RUN_ID } from './store.js'

/** How many other runs, and how many files that may be theirs, a run lists. */
const LISTED = 20
const MAX_WORDS = 20_000

/** One run's stay in its folder, and what ties a change there to this run rather than to another. */
export class Sharing {
  /** The files that its file tools wrote, from the root. @type {Set<string>} */
  #written = new Set()
  /** The words of its commands, among which are the names of files. @type {Set<string>} */
  #words = new Set()
  /** The runs with which it shares a turn, and so its work. @type {Set<string>} */
  #partners = new Set()
  /** @type {(() => string[]) | undefined} */
  #leave
  /** @type {string[]} */
  #others = []

  /**
   * @param {string} home
   * @param {string} runId
   * @param {string} root Where the paths of its changes start.
   * @param {string} folder What its changes cover.
   */
  constructor(home, runId, root, folder) {
    this.home = home
    this.runId = runId
    this.root = root
    this.folder = folder
  }

  enter() {
    this.#leave = enterFolder(this.home, this.runId, this.folder)
  }

  /** @param {string} path */
  wrote(path) {
    this.#written.add(relative(this.root, path).replaceAll(sep, '/'))
  }

  /** @param {ToolCall} call */
  called(call) {
    for (const id of call.runIds) this.#partners.add(id)
    const { command } = Object(call.arguments)
    if (typeof command !== 'string' || this.#words.size > MAX_WORDS) return
    for (const word of command.split(/[\s/\\'"`;|&<>()=]+/, MAX_WORDS)) this.#words.add(word)
  }

  /**
   * Leaves the folder. If others worked there meanwhile, marks the files that may be theirs, and lists only some.
   * @param {Changes} changes
   * @returns {Changes}
   */
  leave(changes) {
    if (this.#leave) this.#others = this.#leave()
    this.#leave = undefined
    const others = this.#others
    if (!others.length) return changes
    const total = others.length > LISTED ? others.length : undefined
    const shared = { ...changes, shared_with: others.slice(0, LISTED), shared_total: total }
    if (others.every(id => this.#partners.has(id))) return shared
    /** @param {{ path: string }} file */
    const isOwn = ({ path }) => this.#written.has(path) || this.#words.has(posix.basename(path))
    const doubtful = changes.files.filter(file => !isOwn(file))
    const marked = doubtful.slice(0, LISTED).map(file => ({ ...file, shared: true }))
    const files = [...changes.files.filter(isOwn), ...marked]
    return { ...shared, files, files_total: doubtful.length > LISTED ? changes.files.length : undefined }
  }
}

/**
 * @param {string} home
 * @param {string} runId
 * @param {string} folder
 * @returns {() => string[]} Leaves the folder, and gives the ids of the runs that shared it.
 */
function enterFolder(home, runId, folder) {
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
