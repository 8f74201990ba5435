/**
 * What has been seen of each MCP server. Harness publishes no status: a row stays active while its command is
 * missing, and keeps its tools while it reconnects. Its log lines are the only sign of either.
 */

/** @import { Context, Entry, LogLine } from './harness.js' */
/** @import { Server } from './types.js' */
import { FIBER, watchRows } from './harness.js'

export const MCP_CLIENT = '@deepseek-ai/dsh-mcp-client'

/** @type {[RegExp, Server['status']][]} The first match wins. */
const PHRASES = [
  [/^(connection attempt failed|connection (lost|failed); )/, 'retrying'],
  [/^reconnected/, 'connected'],
  [/^(giving up|tool registration failed)|reconnect (is disabled|stopped)/, 'failed'],
]

/** @typedef {Pick<Server, 'status' | 'error'>} Status `error` is not yet redacted. */

/** @param {Context} ctx */
export function observeServers(ctx) {
  /** @type {WeakMap<Entry, Status>} */
  const logged = new WeakMap()
  /** @type {Set<() => void>} */
  const listeners = new Set()
  const changed = () => listeners.forEach(listener => listener())

  /** @param {LogLine} line */
  function read(line) {
    const entry = line.fiber?.deref()?.entry
    if (!entry || entry.options.name !== MCP_CLIENT) return
    const text = String(line.args[0]).replace(/^mcp-client\(.*?\): /, '')
    const status = PHRASES.find(([phrase]) => phrase.test(text))?.[1]
    if (!status) return
    const cause = text.match(/^connection attempt failed: (.*)/s)?.[1] ?? logged.get(entry)?.error
    logged.set(entry, { status, error: status === 'connected' ? undefined : cause })
    changed()
  }

  ctx.logger.buffer.forEach(read)
  ctx.logger.exporter({ levels: { default: -1, 'mcp-client': 3 }, export: read })
  ctx.on('tools/change', changed, { global: true })
  watchRows(ctx, [MCP_CLIENT], ({ entry, state }) => {
    if (entry && state === FIBER.loading) logged.delete(entry)
    changed()
  })

  return {
    /**
     * @param {Entry} entry
     * @param {boolean} hasTools Tools come only from a handshake, and a first one is not logged.
     * @returns {Status}
     */
    statusOf(entry, hasTools) {
      if (entry.disabled) return { status: 'off' }
      const seen = logged.get(entry)
      if (entry.fiber?.state === FIBER.failed) return { status: 'failed', error: seen?.error }
      if (seen) return seen
      return { status: hasTools ? 'connected' : entry.fiber?.state === FIBER.loading ? 'starting' : 'unknown' }
    },

    /** @param {() => void} listener Called at most once a tick, as tools are registered one by one. */
    watch(listener) {
      /** @type {NodeJS.Immediate | undefined} */
      let pending
      const soon = () => {
        clearImmediate(pending)
        pending = setImmediate(listener)
      }
      listeners.add(soon)
      return () => listeners.delete(soon)
    },
  }
}
