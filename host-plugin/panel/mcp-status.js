/**
 * What has been seen of each MCP row. Harness publishes no status for one: a row stays active while its command is
 * missing, and keeps its tools while it reconnects. Its log lines are the only sign of either.
 */

/** @import { Context, Entry, LogLine } from './harness.js' */
/** @import { Server } from './types.js' */
import { FIBER, PACKAGES, readMcpLog, watchRows } from './harness.js'
import { causeOf } from './refusal.js'

export const MCP_CLIENT = PACKAGES.mcpClient

/** @type {[RegExp, Server['status']][]} The first match wins. */
const PHRASES = [
  [/^(connection attempt failed|connection (lost|failed); )/, 'retrying'],
  [/^reconnected/, 'connected'],
  [/^(giving up|tool registration failed)|reconnect (is disabled|stopped)/, 'failed'],
]

/** @typedef {{ status: Server['status'], error?: string }} Status `error` is not yet redacted. */

/**
 * @param {Context} ctx
 * @param {() => void} changed
 */
export function observeRows(ctx, changed) {
  /** @type {WeakMap<Entry, Status>} */
  const logged = new WeakMap()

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

  readMcpLog(ctx, read)
  watchRows(ctx, [MCP_CLIENT], ({ entry, state }) => {
    if (entry && state === FIBER.loading) logged.delete(entry)
    changed()
  })

  /**
   * @param {Entry} entry
   * @param {boolean} hasTools Tools come only from a handshake, and a first one is not logged.
   * @returns {Promise<Status>}
   */
  return async function statusOf(entry, hasTools) {
    const { disabled, fiber } = entry
    if (disabled) return { status: 'off' }
    if (fiber?.state === FIBER.failed) {
      return { status: 'failed', error: await fiber.await().then(() => undefined, causeOf) }
    }
    const status = hasTools ? 'connected' : fiber?.state === FIBER.loading ? 'starting' : 'unknown'
    return logged.get(entry) ?? { status }
  }
}
