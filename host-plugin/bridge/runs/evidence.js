/**
 * What a run changed on disk. The first look is taken as the model begins the first tool call that could write, so a
 * run that only talks or reads costs nothing, and what others did until then is not counted. In git the binary takes
 * both looks.
 */

/** @import { Changes } from '../../types.js' */
/** @import { Compare } from './edits.js' */
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { callBinary } from '../binary.js'
import { messageOf } from '../errors.js'
import { contains } from '../home.js'
import { Edits } from './edits.js'
import { Sharing } from './writers.js'

/** A task can leave a FIFO where git expects a file, and must not hold its run up for ever with it. */
const GIT_LIMIT_MS = 5 * 60 * 1000

/** Harness's own tools that write nothing, under any permission. */
const READING_TOOLS = ['read', 'read_image', 'glob', 'grep']

/**
 * @typedef {object} EvidenceOptions
 * @property {string} home
 * @property {string} runId
 * @property {string} cwd
 * @property {string} patchFile
 * @property {string} [binary] dsh-baton's own, which senders on the bare socket may not name.
 * @property {() => boolean} isReadOnly Asked before each tool, as a person can change the permission at any time.
 * @property {() => Promise<Compare>} loadCompare
 */

/**
 * @typedef {object} ToolCall
 * @property {string} name
 * @property {unknown} arguments Missing while the model is still writing them.
 * @property {string[]} runIds All the runs that it is for.
 * @property {AbortSignal} signal This run's. One that was stopped while the call waited may have had its last look.
 */

export class Evidence {
  /** @type {Promise<void> | undefined} */
  #begun
  #hasSnapshot = false
  /** @type {string | undefined} */
  #fault
  #options
  #repository
  #edits
  #sharing

  /** @param {EvidenceOptions} options */
  constructor(options) {
    const { home, runId, cwd } = options
    const repository = repositoryOf(cwd)
    // A repository of dotfiles does not make one project of all that the user has.
    const project = repository && !contains(repository, homedir()) ? repository : cwd
    this.#options = options
    this.#repository = repository
    this.#edits = new Edits(repository ?? cwd, project)
    this.#sharing = new Sharing(home, runId, repository ?? cwd, project)
  }

  /**
   * Resolves once the tool may run; with none, once a command may. Never rejects.
   * @param {ToolCall} [call]
   */
  async beforeTool(call) {
    if (call && (call.signal.aborted || READING_TOOLS.includes(call.name))) return
    if (call) this.#sharing.called(call)
    // An MCP server is outside the sandbox.
    if (call?.name.startsWith('mcp__') || !this.#options.isReadOnly()) await this.begin()
  }

  /** Takes the first look, unless that has been done. Never rejects. */
  begin() {
    return (this.#begun ??= this.#attempt(async () => {
      const { runId, cwd, binary } = this.#options
      this.#sharing.enter()
      if (!this.#repository || !binary) return
      await this.#git('begin', runId, cwd)
      this.#hasSnapshot = true
    }))
  }

  /**
   * Notes a file that a file tool is about to write. Without a snapshot, those are all that can be seen.
   * @param {string} path
   */
  async beforeWrite(path) {
    this.#sharing.wrote(path)
    if (!this.#hasSnapshot) await this.#attempt(() => this.#edits.remember(path))
  }

  /**
   * Never rejects: a look that fails gives a partial list that says why.
   * @returns {Promise<Changes>}
   */
  async collect() {
    if (!this.#begun) return { files: [] }
    await this.#begun
    const { runId, patchFile, loadCompare } = this.#options
    /** @type {Changes} */
    let changes = { files: [], partial: true }
    await this.#attempt(async () => {
      if (this.#hasSnapshot) changes = JSON.parse(await this.#git('finish', runId, patchFile))
      // Without git nothing tells which of a repository's files are ignored, and so must stay out of a patch.
      else changes.files = await this.#edits.list(loadCompare, this.#repository ? undefined : patchFile)
    })
    await this.#attempt(async () => {
      changes = this.#sharing.leave(changes)
    })
    return this.#fault ? { ...changes, partial: true, note: this.#fault } : changes
  }

  /** @param {() => Promise<void>} look */
  async #attempt(look) {
    await look().catch(error => (this.#fault ??= messageOf(error)))
  }

  /** @param {string[]} args */
  #git(...args) {
    const { binary = '', home } = this.#options
    return callBinary({ binary, home, args: ['evidence', ...args], timeout: GIT_LIMIT_MS })
  }
}

/**
 * The root of the git working tree that holds `folder`, if any.
 * @param {string} folder
 * @returns {string | undefined}
 */
function repositoryOf(folder) {
  if (existsSync(join(folder, '.git'))) return folder
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder))
}
