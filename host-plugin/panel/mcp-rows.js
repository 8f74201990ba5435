/** The MCP servers that are rows of the profile or of a preset. */

/** @import { Context, Entry, Patch, Row } from './harness.js' */
/** @import { McpSource, Server } from './types.js' */
import {
  configOf, laterPatches, loadPackage, rowsLoaded, rowsOf, runningConfig, service, serviceIfAny,
} from './harness.js'
import { probe } from './mcp-probe.js'
import { MCP_CLIENT, observeRows } from './mcp-status.js'
import { Refusal, causeOf } from './refusal.js'

/** As long as Harness itself waits for a server's first answer. */
const START_MS = 60_000

/**
 * @param {Context} ctx
 * @param {() => void} changed
 * @returns {() => Promise<McpSource[]>}
 */
export function rowServers(ctx, changed) {
  const statusOf = observeRows(ctx, changed)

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
  rowsLoaded(ctx).then(() => locksOf(rowsOf(ctx, MCP_CLIENT))).catch(() => {})

  return async function list() {
    const rows = rowsOf(ctx, MCP_CLIENT)
    const locks = await locksOf(rows)
    return rows.map(({ entry, preset, scope }) => {
      const config = configOf(entry)
      return {
        identity: {
          id: preset ? `${preset}/${entry.id}` : entry.id,
          name: typeof config.serverName === 'string' ? config.serverName : entry.options.id,
          preset,
          enabled: !entry.disabled,
          locked: preset ? 'preset' : locks.get(entry.id),
        },
        scope,
        written: entry.options.config,
        config,
        status: hasTools => statusOf(entry, hasTools),
        resolve: () => resolve(ctx, entry),
        probe: (config, signal) => probe(ctx, config, signal),
        setEnabled: (enabled, signal) => setEnabled(ctx, entry, enabled, signal),
      }
    })
  }
}

/**
 * @param {Context} ctx
 * @param {Entry} entry
 * @returns {Promise<Record<string, unknown>>}
 */
async function resolve(ctx, entry) {
  const { interpolate } = await loadPackage(ctx, 'loader')
  const { Config } = await loadPackage(ctx, 'mcpClient')
  let config = runningConfig(entry)
  try {
    config ??= Object(interpolate(entry.ctx, entry.options.config))
  } catch (error) {
    // Its message may quote what the expression was reading.
    throw new Refusal('bad-expression', { name: Object(error).name })
  }
  // The schema of its own transport names the field at fault, whereas the union of both quotes the whole row.
  /** @type {(schema: { dict?: { transport?: { value: unknown } } }) => boolean} */
  const fits = schema => schema.dict?.transport?.value === config?.transport
  try {
    return (Config.list?.find(fits) ?? Config)(config)
  } catch (error) {
    throw new Refusal('bad-config', { cause: causeOf(error).replace(/^\$\.| but got .*/gs, '') })
  }
}

/**
 * Why each of the profile's rows can have no switch, if so. The plugin manager writes to the profile's patch, and
 * offers a switch even where a later patch would overrule it.
 * @param {Context} ctx
 * @param {Entry[]} entries
 * @returns {Promise<Map<Entry['id'], Server['locked']>>}
 */
async function findLocks(ctx, entries) {
  const plugins = await serviceIfAny(ctx, 'pluginManager')?.listPlugins() ?? []
  /** @type {(rows: Patch[]) => Patch['id'][]} */
  const idsIn = rows => rows.flatMap(row => [row.id, ...Array.isArray(row.config) ? idsIn(row.config) : []])
  const later = await laterPatches(ctx)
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
 * @param {AbortSignal} abandoned
 */
async function setEnabled(ctx, entry, enabled, abandoned) {
  if (enabled && entry.disabled) {
    // The plugin manager changes nothing else while a server starts, so one that may hang is first tried outside it.
    const config = await resolve(ctx, entry)
    const signal = AbortSignal.any([abandoned, AbortSignal.timeout(START_MS)])
    // Harness meets any other failure as quickly, and retries as the row says.
    const hangs = await probe(ctx, config, signal).then(() => false, () => signal.aborted)
    if (hangs) throw new Refusal('left-off')
  }
  const { application, error } = await service(ctx, 'pluginManager').setPluginEnabled(entry.id, enabled)
  if (application === 'restart-required') throw new Refusal('restart-required')
  if (application !== 'applied') throw new Error(error?.diagnostic ?? error?.code ?? application)
}
