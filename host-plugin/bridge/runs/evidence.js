/**
 * What a run changed on disk. The first look is taken just before the run's first tool call, so a run that only talks
 * costs nothing, and what others did while it queued is not counted. In git the binary takes both looks.
 */

/** @import { Changes } from '../../types.js' */
/** @import { Compare } from './edits.js' */
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { messageOf } from '../errors.js'
import { Edits } from './edits.js'
import { enterFolder } from './writers.js'

/** A task can leave a FIFO where git expects a file, and must not hold its run up for ever with it. */
const GIT_LIMIT_MS = 5 * 60 * 1000

/**
 * @typedef {object} EvidenceOptions
 * @property {string} home
 * @property {string} runId
 * @property {string} cwd
 * @property {string} patchFile
 * @property {string} [binary] dsh-baton's own, which senders on the bare socket may not name.
 * @property {() => Promise<Compare>} loadCompare
 */

export class Evidence {
  /** @type {Promise<void> | undefined} */
  #begun
  /** @type {string | undefined} */
  #snapshot
  /** @type {string | undefined} */
  #fault
  /** @type {(() => string[]) | undefined} */
  #leave

  /** @param {EvidenceOptions} options */
  constructor(options) {
    this.options = options
    this.repository = repositoryOf(options.cwd)
    this.edits = new Edits(this.repository ?? options.cwd)
  }

  /** Resolves once tools may run. Never rejects. */
  begin() {
    return (this.#begun ??= this.#attempt(async () => {
      const { home, runId, cwd, binary } = this.options
      this.#leave = enterFolder(home, runId, this.repository ?? cwd)
      if (this.repository && binary) this.#snapshot = await this.#git('snapshot', cwd)
    }))
  }

  /**
   * Notes a file that a file tool is about to write. Without a snapshot, those are all that can be seen.
   * @param {string} path
   */
  async beforeWrite(path) {
    if (!this.#snapshot) await this.#attempt(() => this.edits.remember(path))
  }

  /**
   * Never rejects: a look that fails gives a partial list that says why.
   * @returns {Promise<Changes>}
   */
  async collect() {
    if (!this.#begun) return { files: [], partial: !this.repository || undefined }
    await this.#begun
    const { patchFile, loadCompare } = this.options
    /** @type {Changes} */
    let changes = { files: [], partial: true }
    await this.#attempt(async () => {
      if (this.#snapshot) changes = JSON.parse(await this.#git('changes', this.#snapshot, patchFile))
      else changes.files = await this.edits.writePatch(patchFile, loadCompare)
    })
    await this.#attempt(async () => {
      const others = this.#leave?.() ?? []
      if (others.length) changes.shared_with = others
    })
    return this.#fault ? { ...changes, partial: true, note: this.#fault } : changes
  }

  /** @param {() => Promise<void>} look */
  async #attempt(look) {
    await look().catch(error => (this.#fault ??= error.stderr?.trim() || messageOf(error)))
  }

  /** @param {string[]} args */
  async #git(...args) {
    const { binary = '', home } = this.options
    const options = {
      env: { ...process.env, DSH_BATON_HOME: home },
      cwd: home,
      maxBuffer: Infinity,
      timeout: GIT_LIMIT_MS,
      windowsHide: true,
    }
    return (await promisify(execFile)(binary, ['evidence', ...args], options)).stdout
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
