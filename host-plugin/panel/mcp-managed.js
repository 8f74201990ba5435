/** The servers of `mcp-manager`, which newer Harnesses have beside plain rows. */

/** @import { Context } from './harness.js' */
/** @import { McpSource, Server } from './types.js' */
import { rowsOf, service, serviceIfAny, watchManagedServers } from './harness.js'
import { handshakeOf } from './mcp-probe.js'

const MANAGER = '@deepseek-ai/dsh-mcp-manager'

/** @type {Record<string, Server['status']>} */
const STATUS = {
  connecting: 'starting',
  connected: 'connected',
  reconnecting: 'retrying',
  failed: 'failed',
  closed: 'failed',
  disabled: 'off',
  'waiting-credentials': 'waiting',
  'waiting-authorization': 'waiting',
}

/**
 * @param {Context} ctx
 * @param {() => void} changed
 * @returns {() => Promise<McpSource[]>}
 */
export function managedServers(ctx, changed) {
  watchManagedServers(ctx, changed)

  return async function list() {
    const manager = serviceIfAny(ctx, 'mcpManager')
    if (!manager) return []
    const row = rowsOf(ctx, MANAGER).find(({ entry }) => !entry.disabled)?.entry.options
    const configured = manager.config.servers.get()
    return manager.list().map(({ name, status: { state, lastError } }) => {
      const config = configured[name] ?? { transport: '' }
      const isConfigured = Object.hasOwn(configured, name)
      return {
        identity: {
          id: `managed:${name}`,
          name,
          enabled: state !== 'disabled',
          locked: !isConfigured ? 'plugin' : row ? undefined : 'unaddressable',
        },
        // One that is configured, yet not in the row as written, comes from an expression.
        written: Object(row?.config).servers?.[name] ?? { __jsExpr: isConfigured },
        config,
        status: async () => ({ status: STATUS[state] ?? 'unknown', error: lastError }),
        resolve: async () => config,
        probe: (_, signal) => handshakeOf(manager.probe(name, { signal }), signal),
        setEnabled: value =>
          service(ctx, 'settings').mutate(String(row?.id), [{ op: 'set', path: ['servers', name, 'enabled'], value }]),
      }
    })
  }
}
