/** Reading sessions: which there are, what was said in one, and what one is doing. Nothing here loads or locks one. */

/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { Sessions } from './sessions.js' */
/** @import { Agent, Block, Harness, Header } from './types.js' */
/** @import { Workspaces } from './workspaces.js' */
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { asOnDisk, readJson } from '../home.js'
import { originOf } from '../runs/worktrees.js'
import { clip, textOf } from '../text.js'
import { lastChangeOf } from './releases.js'
import { observe } from './sessions.js'
import { liveJobs, pendingMessages } from './stop.js'

const SETTLED_MS = 2000

/** @typedef {{ title?: string, blank: boolean }} Summary */

/**
 * What reading a whole log gave, by session id, for as long as the log is unchanged.
 * @type {Map<string, Summary & { changed: number }>}
 */
const summaries = new Map()

/** @param {string} path */
const changedAt = path => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

/**
 * The messages from people and callers that wait in a session's inbox.
 * @param {Agent} agent
 */
export const queueOf = agent =>
  pendingMessages(agent)
    .filter(({ source }) => source.kind === 'user')
    .map(({ id, source, content }) => ({
      run_id: source.baton && (source.baton.run ?? id),
      text: clip(textOf(content), 100),
    }))

export class History {
  #given

  /**
   * @param {{
   *   harness: Harness, home: string, dshHome: string, active: ActiveRuns, sessions: Sessions, workspaces: Workspaces,
   * }} given
   */
  constructor(given) {
    this.#given = given
  }

  /**
   * Newest first. Titles are looked up only until the list is full.
   * @param {{ cwd?: string, query?: string, limit?: number }} params
   */
  async listSessions({ cwd, query = '', limit = 20 }) {
    const { harness, home } = this.#given
    const archived = new Set(this.#given.workspaces.archived())
    const folder = cwd && asOnDisk(cwd)
    /** @param {string} own */
    const belongs = own => !folder || own === folder || originOf(home, own) === folder
    const candidates = (await harness.sessionPersistence.list())
      .map(({ header }) => header)
      .filter(header => header.cwd && header.origin !== 'subagent' && !archived.has(header.id) && belongs(header.cwd))
      .map(header => ({ header, changed: lastChangeOf(harness, header) }))
      .sort((a, b) => (b.changed ?? b.header.createdAt) - (a.changed ?? a.header.createdAt))
    const needle = query.trim().toLowerCase()
    const atWorkIds = new Set(
      this.atWork()
        .filter(({ running }) => running)
        .map(({ session_id }) => session_id),
    )
    const sessions = []
    for (const { header, changed } of candidates) {
      if (sessions.length >= limit) break
      const { title, blank } = await this.#summaryOf(header, changed)
      if (blank || ![title, header.cwd, header.id].some(text => text?.toLowerCase().includes(needle))) continue
      const running = atWorkIds.has(header.id)
      sessions.push({
        session_id: header.id,
        title,
        cwd: header.cwd,
        running,
        updated_at: new Date(changed ?? header.createdAt).toISOString(),
      })
    }
    return { sessions }
  }

  /** @param {{ session_id: string, last?: number }} params */
  async readSession({ session_id, last = 20 }) {
    const seen = await observe(this.#given.harness, session_id)
    seen[Symbol.dispose]()
    /** @type {{ role: string, text: string, sender?: string, tools?: string[] }[]} */
    const messages = []
    for (const { type, data } of seen.events) {
      if (type === 'user/message' && data.source.kind === 'user') {
        messages.push({ role: 'user', text: textOf(data.content), sender: data.source.baton?.sender })
      } else if (type === 'assistant/message') {
        /** @type {Block[]} */
        const blocks = data.message.content
        const tools = blocks.filter(block => block.type === 'tool-call').map(block => String(block.name))
        messages.push({ role: 'assistant', text: textOf(blocks), tools: tools.length ? tools : undefined })
      }
    }
    return {
      session_id,
      title: seen.projections?.values.title ?? undefined,
      cwd: seen.header.cwd,
      archived: this.#given.workspaces.isArchived(session_id),
      total: messages.length,
      messages: messages.slice(Math.max(0, messages.length - last)),
    }
  }

  /** @param {{ session_id: string, if_held?: boolean }} params */
  async activity({ session_id, if_held }) {
    const { harness } = this.#given
    const agent = await this.#given.sessions.loaded(session_id, { mustHold: if_held, mustExist: true })
    const tree = agent
      ? (await harness.subagents.listDescendants(session_id)).filter(({ id }) => harness.agents.get(id))
      : []
    const owners = agent ? [session_id, ...tree.map(({ id }) => id)] : []
    return {
      session_id,
      running: agent?.status === 'running',
      runs: this.#given.active.session(session_id)?.runs.map(({ id }) => id) ?? [],
      queued: agent ? queueOf(agent) : [],
      subagents: tree.map(({ id, label, parentId, depth }) => ({ session_id: id, label, parent_id: parentId, depth })),
      jobs: owners
        .flatMap(owner => liveJobs(harness, owner))
        .map(({ id, label }) => ({ job_id: id, label: clip(label, 200) })),
      archived: this.#given.workspaces.isArchived(session_id),
    }
  }

  /** The sessions that have a turn, sub-agents, jobs or a queue here, whoever started them. */
  atWork() {
    const { harness, active } = this.#given
    return (harness.agents?.list() ?? []).flatMap(agent => {
      const { id, cwd, origin } = agent.session.header
      const session = active.session(id)
      const running =
        origin === 'subagent' || agent.status === 'running' || session?.hasWork || liveJobs(harness, id).length > 0
      return cwd && (running || session?.runs.length) ? [{ session_id: id, cwd, running }] : []
    })
  }

  /**
   * @param {Header} header
   * @param {number} changed When the session's log last changed. If that is not known, nothing cached is trusted.
   * @returns {Promise<Summary>}
   */
  async #summaryOf({ id }, changed = Infinity) {
    const { harness, dshHome } = this.#given
    const isLive = Boolean(harness.agents.get(id))
    const known = summaries.get(id)
    if (!isLive && known?.changed === changed) return known
    // The window's own cache, read as a file because an engine does not load it. Another Harness may have outdated it.
    const cache = join(dshHome, 'storages', 'session_projcache', 'sessions', `${id}.json`)
    const rows = !isLive && changedAt(cache) > changed ? readJson(cache)?.record?.rows : undefined
    if (rows?.title?.val) return { title: rows.title.val, blank: rows.sessionListMetadata?.val.blank ?? false }
    // A session that cannot be read cannot be continued either.
    const seen = await observe(harness, id).catch(() => undefined)
    seen?.[Symbol.dispose]()
    const values = seen?.projections?.values
    const summary = { title: values?.title ?? undefined, blank: values?.sessionListMetadata?.blank ?? !seen, changed }
    // File times are coarse, so a log that has only just changed could change again and keep its time.
    if (Date.now() - changed > SETTLED_MS) summaries.set(id, summary)
    return summary
  }
}
