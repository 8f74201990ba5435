/**
 * The parts of Harness that the page relies on, and the questions that its tabs ask. Where releases differ, the
 * difference is tested for here.
 */

/** @import { RunRecord } from '../types.js' */
import { join } from 'node:path'
import { textOf } from '../bridge/text.js'
import { Refusal } from './refusal.js'

/**
 * @typedef {object} Fiber A running plugin.
 * @property {number} state
 * @property {unknown} [config] Evaluated, unless there is an `effectiveConfig`.
 * @property {unknown} [effectiveConfig]
 * @property {Entry} [entry]
 * @property {{ fiber: Fiber }} parent
 * @property {() => Promise<void>} restart
 * @property {() => Promise<unknown>} await Rejects with what made it fail.
 */

/**
 * @typedef {object} Entry A row of the composition.
 * @property {string} id
 * @property {{ id: string, name: string, config?: unknown }} options As written, with `!!js` not yet evaluated.
 * @property {boolean} disabled
 * @property {Fiber} [fiber]
 * @property {Context} ctx
 */

/** @typedef {{ entries(): Iterable<Entry> }} Tree */
/** @typedef {{ id?: string, disabled?: unknown, insert?: Patch[], config?: unknown }} Patch */
/** @typedef {{ name: string, args: unknown[], fiber?: WeakRef<Fiber> }} LogLine */

/**
 * @typedef {object} Connection
 * @property {{ register(route: { path: string, methods: string[], requestBody: 'buffered' | 'streaming',
 *   fetch(request: Request): Promise<Response> }): unknown }} fetch
 */

/**
 * @typedef {object} CatalogSkill
 * @property {string} name
 * @property {string} description
 * @property {string} [path]
 * @property {string} source
 * @property {{ modelInvocable: boolean, userInvocable: boolean }} invocation
 */

/**
 * @typedef {{ ok: true, serverInfo?: { name?: string, version?: string }, toolNames: string[], durationMs: number } |
 *   { ok: false, message: string }} ProbeResult
 */

/**
 * @typedef {object} ManagedServer
 * @property {string} name
 * @property {{ state: string, lastError?: string }} status
 */

/**
 * @typedef {object} Services
 * @property {{ get(id: string): object | undefined }} agents
 * @property {{ defaultId: string, serviceFor(agent: object, name: 'skills'): Services['skills'] | undefined,
 *   generations: Map<object, { retired: boolean, mount: { presetId: string, key: object, tree: Tree } }>
 * }} agentPresets
 * @property {{ resolve(path: string): Promise<object>, streamText(target: object): Promise<AsyncIterable<string>> }} fs
 * @property {{ probe(config: object, options: { signal: AbortSignal }): Promise<ProbeResult> }} mcpClientHost
 * @property {{ list(): ManagedServer[], watch(signal: AbortSignal): AsyncIterable<unknown>,
 *   probe(name: string, options: { signal: AbortSignal }): Promise<ProbeResult>,
 *   config: { servers: { get(): Record<string, Record<string, unknown> | undefined> } } }} mcpManager
 * @property {{ listPlugins(): Promise<{ entryId: string, patchId?: string }[]>,
 *   setPluginEnabled(id: string, enabled: boolean):
 *     Promise<{ application: string, error?: { code: string, diagnostic?: string } }>
 * }} pluginManager
 * @property {{ home: string, overlays?: Patch[], overlayPaths?: string[] }} profileContext
 * @property {{ observeSession(id: string): Promise<Disposable & { header: { cwd: string },
 *   events: { type: string, data: { inserted?: { id: string, content: { type: string, text?: string }[] }[] } }[],
 *   projections: { values: { agentPreset?: string, workingDirectory?: string } } }> }} sessionQuery
 * @property {{ mutate(rowId: string, edits: { op: 'set', path: string[], value: unknown }[]): Promise<void> }} settings
 * @property {{ list(options: { cwd: string, scope?: object }): Promise<CatalogSkill[]> }} skills
 * @property {Partial<Record<'schemas' | 'getAll', (scope?: object) => Iterable<{ name: string }>>>} tools
 */

/**
 * @typedef {object} Context
 * @property {Connection} connection
 * @property {Tree & { import(name: string): Promise<any>, await(): Promise<unknown> }} loader
 *   `import` gives Harness's own copy of a package.
 * @property {{ buffer: LogLine[],
 *   exporter(sink: { levels: Record<string, number>, export(line: LogLine): void }): unknown }} logger
 * @property {<Name extends keyof Services>(name: Name) => Services[Name] | undefined} get
 * @property {(event: string, listener: (fiber: Fiber) => void, options?: { global: boolean }) => () => unknown} on
 * @property {(event: string, payload: object) => void} emit
 * @property {(start: () => () => unknown) => unknown} effect
 * @property {(services: string[], apply: (ctx: Context) => void) => unknown} inject
 */

/** @typedef {{ entry: Entry, preset?: string, scope?: object }} Row */

export const FIBER = { loading: 1, active: 2, failed: 3 }

/** The packages of Harness's own that the page loads. */
export const PACKAGES = {
  appBoot: '@deepseek-ai/dsh-app-boot',
  homePaths: '@deepseek-ai/dsh-home-paths',
  instructions: '@deepseek-ai/dsh-agent-instructions',
  loader: '@deepseek-ai/cordis-plugin-loader',
  mcpClient: '@deepseek-ai/dsh-mcp-client',
  mcpSdk: '@modelcontextprotocol/client',
  spawn: 'cross-spawn',
  subprocess: '@deepseek-ai/dsh-subprocess',
  yaml: 'yaml',
}

/**
 * @param {Context} ctx
 * @param {keyof typeof PACKAGES} name
 */
export const loadPackage = (ctx, name) => ctx.loader.import(PACKAGES[name])

/**
 * Resolves once every row of the profile has started or failed.
 * @param {Context} ctx
 */
export const rowsLoaded = ctx => ctx.loader.await()

/**
 * Calls `use` each time that all these services are there, with a signal that fires when one of them goes.
 * @param {Pick<Context, 'inject'>} parent
 * @param {string[]} names
 * @param {(ctx: Context, gone: AbortSignal) => void} use
 */
export function withServices(parent, names, use) {
  parent.inject(names, ctx => {
    const gone = new AbortController()
    ctx.effect(() => () => gone.abort())
    use(ctx, gone.signal)
  })
}

/**
 * @template {keyof Services} Name
 * @param {Context} ctx
 * @param {Name} name
 */
export const serviceIfAny = (ctx, name) => ctx.get(name)

/**
 * Asked for at each use, so that a missing service costs one tab and not the page.
 * @template {keyof Services} Name
 * @param {Context} ctx
 * @param {Name} name
 */
export function service(ctx, name) {
  const found = ctx.get(name)
  if (!found) throw new Refusal('no-service', { name })
  return found
}

/**
 * The presets as they are mounted now. The public listing has neither their rows' configuration nor their scope.
 * @param {Context} ctx
 */
export function presets(ctx) {
  const generations = [...ctx.get('agentPresets')?.generations.values() ?? []]
  return generations.filter(generation => !generation.retired).map(generation => generation.mount)
}

/**
 * Every row that mounts the package `name`, on or off: the profile's, then each preset's.
 * @param {Context} ctx
 * @param {string} name
 * @returns {Row[]}
 */
export function rowsOf(ctx, name) {
  return [{ tree: ctx.loader, presetId: undefined, key: undefined }, ...presets(ctx)].flatMap(mount =>
    [...mount.tree.entries()]
      .filter(entry => entry.options.name === name)
      .map(entry => ({ entry, preset: mount.presetId, scope: mount.key })))
}

/**
 * A row's configuration with its defaults and `!!js` evaluated, once it has started.
 * @param {Entry} entry
 * @returns {Record<string, unknown> | undefined}
 */
export function runningConfig({ fiber }) {
  const config = fiber && ('effectiveConfig' in fiber ? fiber.effectiveConfig : fiber.config)
  return config ? Object(config) : undefined
}

/**
 * A row's configuration: evaluated if it has run, else as written.
 * @param {Entry} entry
 * @returns {Record<string, unknown>}
 */
export function configOf(entry) {
  return runningConfig(entry) ?? Object(entry.options.config)
}

/**
 * The names of the tools that a preset has or, with no scope, the profile.
 * @param {Context} ctx
 * @param {object} [scope]
 */
export function toolNames(ctx, scope) {
  const tools = service(ctx, 'tools')
  return Array.from(tools.schemas?.(scope) ?? tools.getAll?.(scope) ?? [], tool => tool.name)
}

/**
 * The patches that overrule the profile's own: the home's, and those of `--patch`.
 * @param {Context} ctx
 * @returns {Promise<Patch[]>}
 */
export async function laterPatches(ctx) {
  const { home, overlays, overlayPaths = [] } = service(ctx, 'profileContext')
  const { loadOptionalPatches } = await loadPackage(ctx, 'appBoot')
  /** @type {(path: string) => Patch[]} */
  const load = path => loadOptionalPatches('dsh', path) ?? []
  return [...load(join(home, 'cordis.patch.yml')), ...overlays ?? overlayPaths.flatMap(load)]
}

/**
 * Whether the instruction loader gives the home files a budget apart from the project's.
 * @param {{ renderAgentInstructions(files: object[], options: object): { omitted: unknown[] } }} loader
 */
export function hasTwoBudgets(loader) {
  const content = 'x'.repeat(3000)
  const files = ['~/.dsh/AGENTS.md', 'AGENTS.md'].map(path => ({ absolutePath: path, displayPath: path, content }))
  return loader.renderAgentInstructions(files, { maxBytes: 5000 }).omitted.length === 0
}

/**
 * Where a session works and under which preset, read without waking it.
 * @param {Context} ctx
 * @param {string} sessionId
 */
export async function sessionOf(ctx, sessionId) {
  const seen = await service(ctx, 'sessionQuery').observeSession(sessionId)
  try {
    const { workingDirectory, agentPreset } = seen.projections.values
    return { cwd: workingDirectory ?? seen.header.cwd, preset: agentPreset ?? service(ctx, 'agentPresets').defaultId }
  } finally {
    seen[Symbol.dispose]()
  }
}

/**
 * A run's message as it last stood in its session's queue, which every message passes through.
 * @param {Context} ctx
 * @param {RunRecord} record
 */
export async function messageOfRun(ctx, { session_id, run_id }) {
  const seen = await service(ctx, 'sessionQuery').observeSession(session_id)
  try {
    const queued = seen.events.flatMap(({ type, data }) => type === 'agent/inbox/spliced' ? data.inserted ?? [] : [])
    const message = queued.findLast(({ id }) => id === run_id)
    return message && textOf(message.content)
  } finally {
    seen[Symbol.dispose]()
  }
}

/**
 * For a callback of an event, a timer or a file watcher, where an exception would end Harness or break the row that it
 * is about. The page misses one change, and reads everything again when it regains the focus.
 * @template {unknown[]} Args
 * @param {(...args: Args) => unknown} callback
 * @returns {(...args: Args) => void}
 */
export function contained(callback) {
  return (...args) => {
    try {
      callback(...args)
    } catch {
      // Whatever failed is met again, and shown, by that reading.
    }
  }
}

/**
 * Calls `listener` whenever a row of one of these packages starts, stops or fails, until the result is called.
 * @param {Context} ctx
 * @param {string[]} names
 * @param {(fiber: Fiber) => void} listener
 */
export function watchRows(ctx, names, listener) {
  return ctx.on('internal/status', contained(fiber => {
    // What a row starts inside itself has the row's entry too.
    const { entry } = fiber
    if (entry && names.includes(entry.options.name) && fiber.parent.fiber.entry !== entry) listener(fiber)
  }), { global: true })
}

/**
 * Calls `listener` whenever the tools or skills of any preset change, until the result is called.
 * @param {Context} ctx
 * @param {'tools' | 'skills'} what
 * @param {() => void} listener
 */
export const watchChanges = (ctx, what, listener) => ctx.on(`${what}/change`, listener, { global: true })

/**
 * Calls `listener` whenever a server of `mcp-manager` changes, if this Harness has that.
 * @param {Context} ctx
 * @param {() => void} listener
 */
export function watchManagedServers(ctx, listener) {
  withServices(ctx, ['mcpManager'], (ctx, gone) => {
    async function follow() {
      for await (const _ of service(ctx, 'mcpManager').watch(gone)) listener()
    }
    // The list is still read afresh whenever the tab opens or regains the focus.
    follow().catch(() => {})
  })
}

/**
 * Gives `read` the lines that have been logged so far, and each later one of the MCP client's.
 * @param {Context} ctx
 * @param {(line: LogLine) => void} read
 */
export function readMcpLog(ctx, read) {
  ctx.logger.buffer.forEach(read)
  ctx.logger.exporter({ levels: { default: -1, 'mcp-client': 3 }, export: contained(read) })
}

/**
 * The composer keeps its menu of skills until it hears this; `skills/change` does not reach the browser.
 * @param {Context} ctx
 */
export const refreshComposerMenu = ctx => ctx.emit('plugin-manager/changed', { reason: 'plugin' })
