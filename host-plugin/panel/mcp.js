/** The MCP tab: every MCP client row, with its switch and its probe. */

/** @import { Context, Entry, Patch, Row } from './harness.js' */
/** @import { Server, Tab } from './types.js' */
import { join } from 'node:path'
import { configOf, rowsOf, service } from './harness.js'
import { probe } from './mcp-probe.js'
import { MCP_CLIENT, observeServers } from './mcp-status.js'
import { secretsOf, targetOf } from './mcp-target.js'
import { redact } from './redact.js'
import { Refusal, causeOf } from './refusal.js'

/**
 * @param {Context} ctx
 * @returns {Tab<'mcp'>}
 */
export function mcpTab(ctx) {
  const observed = observeServers(ctx)

  // The plugin manager re-reads every patch file to answer, so it is asked ahead of the click, once per set of rows.
  let cached = { ids: '', locks: Promise.resolve(/** @type {Map<Entry['id'], Server['locked']>} */ (new Map())) }
  /** @param {Row[]} rows */
  function locksOf(rows) {
    const entries = rows.filter(row => !row.preset).map(row => row.entry)
    const ids = entries.map(entry => entry.id).join()
    if (ids !== cached.ids) cached = { ids, locks: findLocks(ctx, entries) }
    return cached.locks.catch(error => {
      cached.ids = 'stale'
      throw error
    })
  }
  // A failure here is met again, and shown, when the tab opens.
  ctx.loader.await().then(() => locksOf(rowsOf(ctx, MCP_CLIENT))).catch(() => {})

  async function list() {
    const rows = rowsOf(ctx, MCP_CLIENT)
    const locks = await locksOf(rows)
    const tools = new Map([...new Set(rows.map(row => row.scope))].map(scope =>
      [scope, service(ctx, 'tools').schemas(scope).map(tool => tool.name)]))
    return rows.map(/** @returns {Server} */ row => {
      const { entry, preset } = row
      const config = configOf(entry)
      const prefix = `mcp__${config.serverName}__`
      const own = entry.disabled ? [] : tools.get(row.scope)?.filter(name => name.startsWith(prefix)) ?? []
      const { status, error } = observed.statusOf(entry, own.length > 0)
      return {
        id: idOf(row),
        name: typeof config.serverName === 'string' ? config.serverName : entry.options.id,
        preset,
        ...targetOf(entry),
        tools: own.map(name => name.slice(prefix.length)),
        enabled: !entry.disabled,
        status,
        error: error && redact(error, secretsOf(entry)),
        locked: preset ? 'preset' : locks.get(entry.id),
      }
    })
  }

  /** @param {string} id */
  function entryOf(id) {
    const row = rowsOf(ctx, MCP_CLIENT).find(row => idOf(row) === id)
    if (!row) throw new Refusal('gone', { name: id })
    return row.entry
  }

  return {
    routes: {
      'mcp/list': { fields: {}, handle: async () => ({ servers: await list() }) },
      'mcp/switch': {
        fields: { id: 'string', enabled: 'boolean' },
        async handle({ id, enabled }) {
          const entry = entryOf(id)
          if ((await list()).find(server => server.id === id)?.locked) throw new Refusal('locked', { name: id })
          await setEnabled(ctx, entry, enabled)
        },
      },
      'mcp/probe': {
        fields: { id: 'string' },
        async handle({ id }, signal) {
          const entry = entryOf(id)
          const { interpolate } = await ctx.loader.import('@deepseek-ai/cordis-plugin-loader')
          const { Config } = await ctx.loader.import(MCP_CLIENT)
          const config = Config(entry.fiber?.config ?? interpolate(entry.ctx, entry.options.config))
          const secrets = secretsOf(entry, config)
          try {
            const handshake = await probe(ctx, config, signal)
            return { ...handshake, server: redact(handshake.server, secrets) }
          } catch (error) {
            throw error instanceof Refusal ? error : new Refusal('probe', { cause: redact(causeOf(error), secrets) })
          }
        },
      },
    },
    watch: report => observed.watch(() => report({ topic: 'mcp' })),
  }
}

/** @param {Row} row */
function idOf({ entry, preset }) {
  return preset ? `${preset}/${entry.id}` : entry.id
}

/**
 * Why each of the profile's rows can have no switch, if so. The plugin manager writes to the profile's patch, and
 * offers a switch even where a later patch would overrule it.
 * @param {Context} ctx
 * @param {Entry[]} entries
 * @returns {Promise<Map<Entry['id'], Server['locked']>>}
 */
async function findLocks(ctx, entries) {
  const plugins = await ctx.get('pluginManager')?.listPlugins() ?? []
  const { home, overlays } = service(ctx, 'profileContext')
  const { loadOptionalPatches } = await ctx.loader.import('@deepseek-ai/dsh-app-boot')
  /** @type {Patch[]} */
  const later = [...loadOptionalPatches('dsh', join(home, 'cordis.patch.yml')) ?? [], ...overlays]
  /** @type {(rows: Patch[]) => Patch['id'][]} */
  const idsIn = rows => rows.flatMap(row => [row.id, ...Array.isArray(row.config) ? idsIn(row.config) : []])
  const overruled = later.flatMap(patch => idsIn(patch.insert ?? ('disabled' in patch ? [patch] : [])))
  return new Map(entries.map(entry => {
    const patchId = plugins.find(plugin => plugin.entryId === entry.id)?.patchId
    return [entry.id, !patchId ? 'unaddressable' : overruled.includes(patchId) ? 'overlay' : undefined]
  }))
}

/**
 * @param {Context} ctx
 * @param {Entry} entry
 * @param {boolean} enabled
 */
async function setEnabled(ctx, entry, enabled) {
  const { application, error } = await service(ctx, 'pluginManager').setPluginEnabled(entry.id, enabled)
  if (application === 'applied') return
  if (application === 'restart-required') throw new Refusal('restart-required')
  throw new Refusal('failed', { cause: redact(error?.diagnostic ?? error?.code ?? application, secretsOf(entry)) })
}
