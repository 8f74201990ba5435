/**
 * The sidebar's workspaces. Only a window may change them: each Harness rewrites the whole file from memory, so an
 * engine has a private, empty registry, and reads the window's file.
 */

/** @import { Harness } from './types.js' */
import { existsSync, mkdirSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { Refusal, blankTitle } from '../errors.js'
import { asOnDisk, readJson, workFolder } from '../home.js'
import { isInWorktree } from '../runs/worktrees.js'

/** @param {{ id: string, path: string, title: string }} workspace */
const shown = ({ id, path, title }) => ({ workspace_id: id, path, title })

export class Workspaces {
  #given

  /** @param {{ harness: Harness, home: string, dshHome: string, isEngine: boolean }} given */
  constructor(given) {
    this.#given = given
  }

  /** @returns {ReturnType<typeof shown>[]} */
  list() {
    if (!this.#given.isEngine) return this.#registry().list().map(shown)
    const file = this.#windowFile()
    /** @type {string[]} */
    const ids = file?.global?.workspaceIds ?? []
    return ids.filter(id => file.tables.workspaces[id]).map(id => shown({ ...file.tables.workspaces[id], id }))
  }

  /** @returns {string[]} */
  archived() {
    return (this.#given.isEngine ? this.#windowFile()?.global : this.#registry())?.archivedSessionIds ?? []
  }

  /** @param {string} sessionId */
  isArchived(sessionId) {
    return this.archived().includes(sessionId)
  }

  /** @param {{ workspace_id?: string, path?: string }} params */
  find({ workspace_id, path }) {
    if (!workspace_id === !path) throw new Refusal('usage', 'give either workspace_id or path')
    const real = path && asOnDisk(path)
    const found = this.list().find(workspace => workspace.workspace_id === workspace_id || workspace.path === real)
    if (found) return found
    throw new Refusal(
      'unknown_workspace',
      `there is no workspace ${workspace_id ?? path}; list the workspaces to find it`,
    )
  }

  /** @param {{ path: string, title?: string, create_dir?: boolean }} params */
  async create({ path, title, create_dir = true }) {
    const registry = this.#registry()
    if (isInWorktree(this.#given.home, asOnDisk(path))) {
      throw new Refusal('bad_folder', `${path} is a worktree, which its merge removes; add the project's own folder`)
    }
    if (create_dir && isAbsolute(path) && !existsSync(path)) mkdirSync(path, { recursive: true })
    return shown(await registry.create(workFolder(this.#given.home, path), title?.trim() || undefined))
  }

  /** @param {{ workspace_id?: string, path?: string, title: string }} params */
  async rename(params) {
    const title = params.title.trim()
    if (!title) throw blankTitle()
    const found = this.find(params)
    const all = this.#registry().list()
    if (all.some(other => other.title === title && other.id !== found.workspace_id)) {
      throw new Refusal('usage', `another workspace is already called ${title}; choose a different title`)
    }
    await all.find(({ id }) => id === found.workspace_id)?.setTitle(title)
    return { ...found, title }
  }

  #registry() {
    if (this.#given.isEngine) throw new Refusal('unavailable', 'only a Harness window can change workspaces; open one')
    return this.#given.harness.workspaceRegistry
  }

  #windowFile() {
    return readJson(join(this.#given.dshHome, 'storages', 'workspace.json'))
  }
}
