/** The MCP tab: every server, with its switch and its probe. All that a server or Harness says is redacted here. */

/** @import { Context } from './harness.js' */
/** @import { McpSource, Problem, Server, Tab } from './types.js' */
import { toolNames, watchChanges } from './harness.js'
import { managedServers } from './mcp-managed.js'
import { rowServers } from './mcp-rows.js'
import { revealed, secretsOf, targetOf } from './mcp-target.js'
import { redact } from './redact.js'
import { Refusal, causeOf, problemOf } from './refusal.js'

/** With the clean-up, a probe ends within ten seconds. */
const PROBE_MS = 9000
/** A listing does not check an HTTP server again that was checked this recently. */
const FRESH_MS = 5000

/**
 * @param {Context} ctx
 * @returns {Tab<'mcp'>}
 */
export function mcpTab(ctx) {
  /** @type {Set<() => void>} */
  const listeners = new Set()
  /** @type {NodeJS.Immediate | undefined} */
  let pending
  // At most once a tick, as tools are registered one by one.
  function changed() {
    clearImmediate(pending)
    pending = setImmediate(() => listeners.forEach(listener => listener()))
  }
  watchChanges(ctx, 'tools', changed)
  const lists = [rowServers(ctx, changed), managedServers(ctx, changed)]
  const sources = async () => (await Promise.all(lists.map(list => list()))).flat()

  /**
   * The last probe of each server, by id. Harness holds no connection to an HTTP server, so only a probe shows that
   * one has died.
   * @type {Map<string, { at: number, problem?: Problem }>}
   */
  const probed = new Map()

  /**
   * @param {McpSource} source
   * @param {AbortSignal[]} [abandoned]
   */
  async function probe(source, abandoned = []) {
    const { id } = source.identity
    const config = await source.resolve()
    const secrets = secretsOf(source.written, config)
    const before = probed.get(id)?.problem
    /** @param {Problem} [problem] */
    function note(problem) {
      probed.set(id, { at: performance.now(), problem })
      if (!problem !== !before) changed()
    }
    note(before)
    try {
      const handshake = await source.probe(config, AbortSignal.any([...abandoned, AbortSignal.timeout(PROBE_MS)]))
      note(undefined)
      return { ...handshake, server: redact(handshake.server, secrets) }
    } catch (error) {
      const refusal = refusalOf(error, 'probe', secrets)
      if (!abandoned.some(signal => signal.aborted)) note(problemOf(refusal))
      throw refusal
    }
  }

  /**
   * @param {McpSource} source
   * @param {boolean} hasTools
   * @returns {Promise<Pick<Server, 'status' | 'problem'>>}
   */
  async function statusOf(source, hasTools) {
    const { status, error } = await source.status(hasTools)
    if (status === 'connected' && source.config.url) {
      const { at = -Infinity, problem } = probed.get(source.identity.id) ?? {}
      // Its failure is noted, and reported as a change.
      if (performance.now() - at > FRESH_MS) probe(source).catch(() => {})
      return { status: problem ? 'unreachable' : status, problem }
    }
    if (!error) return { status }
    const problem = await source.resolve().then(
      config => ({ code: 'server', detail: { cause: redact(error, secretsOf(source.written, config)) } }), problemOf)
    return { status, problem }
  }

  async function list() {
    const all = await sources()
    const tools = new Map([...new Set(all.map(({ scope }) => scope))].map(scope => [scope, toolNames(ctx, scope)]))
    return Promise.all(all.map(/** @returns {Promise<Server>} */ async source => {
      const { name, enabled } = source.identity
      const prefix = `mcp__${name}__`
      const own = enabled ? tools.get(source.scope)?.filter(tool => tool.startsWith(prefix)) ?? [] : []
      return {
        ...source.identity,
        ...targetOf(source),
        ...await statusOf(source, own.length > 0),
        tools: own.map(tool => tool.slice(prefix.length)),
      }
    }))
  }

  /** @param {string} id */
  async function find(id) {
    const source = (await sources()).find(source => source.identity.id === id)
    if (!source) throw new Refusal('gone', { name: id })
    return source
  }

  return {
    routes: {
      'mcp/list': { fields: {}, handle: async () => ({ servers: await list() }) },
      'mcp/switch': {
        fields: { id: 'string', enabled: 'boolean' },
        async handle({ id, enabled }, signal) {
          const source = await find(id)
          if (source.identity.locked) throw new Refusal('locked', { name: id })
          probed.delete(id)
          try {
            await source.setEnabled(enabled, signal)
          } catch (error) {
            // Harness reports on every row that failed, not only on this one.
            throw refusalOf(error, 'failed', (await sources()).flatMap(each => secretsOf(each.written, each.config)))
          }
        },
      },
      'mcp/probe': { fields: { id: 'string' }, handle: async ({ id }, signal) => probe(await find(id), [signal]) },
      'mcp/reveal': { fields: { id: 'string' }, handle: async ({ id }) => ({ text: revealed(await find(id)) }) },
    },
    watch(report) {
      const listener = () => report({ topic: 'mcp' })
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
  }
}

/**
 * @param {unknown} error
 * @param {string} code
 * @param {string[]} secrets
 */
function refusalOf(error, code, secrets) {
  return error instanceof Refusal ? error : new Refusal(code, { cause: redact(causeOf(error), secrets) })
}
