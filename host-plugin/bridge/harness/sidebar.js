/**
 * Keeping the window's sidebar in step with work done elsewhere. An engine leaves a note in `sidebar/` for each session
 * that it starts or changes, and a window takes the notes when it opens or as they come.
 */

/** @import { Bridge } from '../index.js' */
import { existsSync, readdirSync, unlinkSync, watch } from 'node:fs'
import { join } from 'node:path'
import { writeAtomic } from '../../files.js'
import { contains, readJson } from '../home.js'
import { missingServices } from './services.js'

/**
 * @param {Bridge} bridge
 * @param {string} sessionId
 * @param {'new' | 'changed'} news Only a new session is filed, so one that the user has moved or removed stays so.
 */
export function noteForSidebar({ home, dshHome, warn }, sessionId, news) {
  const stem = join(home, 'sidebar', sessionId)
  try {
    if (!existsSync(`${stem}.new`)) writeAtomic(`${stem}.${news}`, JSON.stringify(dshHome))
  } catch (error) {
    warn(error)
  }
}

/**
 * Files engines' sessions, and drops the entries of worktrees that are gone, until the result is called.
 * @param {Bridge} bridge
 */
export function tendSidebar(bridge) {
  let queue = Promise.resolve()
  const watchers = Object.entries({ sidebar: takeNotes, worktrees: dropWorktrees }).map(([folder, tend]) => {
    let due = false
    const schedule = () => {
      if (due) return
      due = true
      queue = queue
        .then(() => {
          due = false
          return missingServices(bridge.harness).length ? undefined : tend(bridge)
        })
        .catch(bridge.warn)
    }
    schedule()
    return watch(join(bridge.home, folder), { persistent: false }, schedule).on('error', bridge.warn)
  })
  return () => watchers.forEach(watcher => watcher.close())
}

/** @param {Bridge} bridge */
async function takeNotes(bridge) {
  const folder = join(bridge.home, 'sidebar')
  for (const name of readdirSync(folder)) {
    const [sessionId, news] = name.split('.')
    if (!bridge.open || name.endsWith('.tmp') || readJson(join(folder, name)) !== bridge.dshHome) continue
    // Before the session is read, so that any later change gets a note of its own.
    unlinkSync(join(folder, name))
    await show(bridge, sessionId, news === 'new').catch(bridge.warn)
  }
}

/**
 * @param {Bridge} bridge
 * @param {string} sessionId
 * @param {boolean} isNew
 */
async function show({ harness }, sessionId, isNew) {
  const seen = await harness.sessionQuery.observeSession(sessionId)
  try {
    const { header } = seen
    if (!existsSync(header.cwd)) return
    const isCold = !harness.agents.get(sessionId)
    if (isCold) await harness.sessionProjectionCache?.coldSnapshot(header, seen.inheritedEventCount ?? 0, seen.events)
    if (isNew) await (await harness.workspaceRegistry.create(header.cwd)).attachSession(sessionId)
    // This is how Harness tells an open page of a session; without it the row shows only after a reload.
    const row = isCold && harness.sessionController.listState?.summarizeCold({ header })
    if (row) harness.root.emit('api-session/added', row)
  } finally {
    seen[Symbol.dispose]()
  }
}

/** @param {Bridge} bridge */
async function dropWorktrees({ home, harness: { workspaceRegistry } }) {
  for (const { id, path } of workspaceRegistry.list()) {
    if (contains(join(home, 'worktrees'), path) && !existsSync(path)) await workspaceRegistry.delete(id)
  }
}
