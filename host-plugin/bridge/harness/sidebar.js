/**
 * Keeping the window's sidebar in step with work done elsewhere. An engine leaves a note in `sidebar/` for each session
 * that it starts or changes, and a window takes the notes when it opens or as they come.
 */

/** @import { Harness } from './types.js' */
import { existsSync, readdirSync, unlinkSync, watch } from 'node:fs'
import { join } from 'node:path'
import { writeAtomic } from '../../files.js'
import { readJson } from '../home.js'
import { isInWorktree } from '../runs/worktrees.js'
import { missingServices } from './services.js'

export class Sidebar {
  #given

  /**
   * @param {{
   *   harness: Harness, home: string, dshHome: string, lifetime: { open: boolean }, warn: (error: unknown) => void,
   * }} given
   */
  constructor(given) {
    this.#given = given
  }

  /**
   * @param {string} sessionId
   * @param {'new' | 'changed'} news Only a new session is filed, so one that the user has moved or removed stays so.
   */
  note(sessionId, news) {
    const { home, dshHome, warn } = this.#given
    const stem = join(home, 'sidebar', sessionId)
    try {
      if (!existsSync(`${stem}.new`)) writeAtomic(`${stem}.${news}`, JSON.stringify(dshHome))
    } catch (error) {
      warn(error)
    }
  }

  /**
   * Puts a session under its folder. A worktree gets no workspace, as New Session would offer it and the person's own
   * chat would then go with its merge or discard. Its sessions stand under Ungrouped.
   * @param {string} sessionId
   * @param {string} cwd
   */
  async file(sessionId, cwd) {
    const { harness, home } = this.#given
    if (isInWorktree(home, cwd) || !existsSync(cwd)) return
    const workspace = await harness.workspaceRegistry.create(cwd)
    await workspace.attachSession(sessionId)
  }

  /** Drops the workspaces of worktrees, then files engines' sessions until the result is called. */
  tend() {
    const { harness, home, warn } = this.#given
    const isUsable = () => missingServices(harness).length === 0
    let queue = isUsable() ? this.#dropWorktrees().catch(warn) : Promise.resolve()
    let due = false
    const schedule = () => {
      if (due) return
      due = true
      queue = queue
        .then(() => {
          due = false
          return isUsable() ? this.#takeNotes() : undefined
        })
        .catch(warn)
    }
    schedule()
    const watcher = watch(join(home, 'sidebar'), { persistent: false }, schedule).on('error', warn)
    return () => watcher.close()
  }

  async #takeNotes() {
    const { home, dshHome, lifetime, warn } = this.#given
    const folder = join(home, 'sidebar')
    for (const name of readdirSync(folder)) {
      const [sessionId, news] = name.split('.')
      if (!lifetime.open || name.endsWith('.tmp') || readJson(join(folder, name)) !== dshHome) continue
      // Before the session is read, so that any later change gets a note of its own.
      unlinkSync(join(folder, name))
      await this.#show(sessionId, news === 'new').catch(warn)
    }
  }

  /**
   * @param {string} sessionId
   * @param {boolean} isNew
   */
  async #show(sessionId, isNew) {
    const { harness } = this.#given
    const seen = await harness.sessionQuery.observeSession(sessionId)
    try {
      const { header, inheritedEventCount = 0, events } = seen
      const isCold = !harness.agents.get(sessionId)
      if (isCold) await harness.sessionProjectionCache?.coldSnapshot?.(header, inheritedEventCount, events)
      if (isNew) await this.file(sessionId, header.cwd)
      // This is how Harness tells an open page of a session; without it the row shows only after a reload.
      const row = isCold && harness.sessionController.listState?.summarizeCold({ header })
      if (row) harness.root.emit('api-session/added', row)
    } finally {
      seen[Symbol.dispose]()
    }
  }

  /** Version 0.4.0 made these, and so does Harness on its first start, for the folder of each stored session. */
  async #dropWorktrees() {
    const { home, harness: { workspaceRegistry } } = this.#given
    for (const { id, path } of workspaceRegistry.list()) {
      if (isInWorktree(home, path)) await workspaceRegistry.delete(id)
    }
  }
}
