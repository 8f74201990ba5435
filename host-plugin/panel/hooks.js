/** The Hooks tab: the file of each hook bridge, with switches, and the files in the usual places, without. */

/** @import { Command } from './binary.js' */
/** @import { Context, Entry } from './harness.js' */
/** @import { WrittenHook } from './hook-file.js' */
/** @import { Hook, HookFile, Tab } from './types.js' */
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { FIBER, configOf, rowsOf, sessionOf, watchRows } from './harness.js'
import { hooksIn, parseHooks, withHookSwitched } from './hook-file.js'
import { maskScript, maskUrl, maskWords } from './mask.js'
import { redact } from './redact.js'
import { Refusal, causeOf, problemOf } from './refusal.js'
import { MISSING, labelOf, projectFolders, readText, readUnchanged, realTarget, replaceText } from './user-files.js'

const EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop']

/** What each bridge runs. */
const BRIDGES = [
  { name: '@deepseek-ai/dsh-hooks-claude-code', events: [...EVENTS, 'SubagentStart', 'SubagentStop'], async: true },
  { name: '@deepseek-ai/dsh-hooks-codex', events: EVENTS, async: false },
]

/** @typedef {{ entry: Entry, path: string, bridge: typeof BRIDGES[number] }} Mount */

/** @type {WeakMap<Entry, string>} The version of its file that each bridge started with. */
const loaded = new WeakMap()

/**
 * @param {Context} ctx
 * @param {Command} command
 * @returns {Tab<'hooks'>}
 */
export function hooksTab(ctx, command) {
  const names = BRIDGES.map(bridge => bridge.name)
  // A bridge reads its file once, as it starts.
  for (const mount of mountsOf(ctx)) noteLoad(mount)
  watchRows(ctx, names, ({ entry, state }) => {
    const mount = state === FIBER.active && mountsOf(ctx).find(mount => mount.entry === entry)
    if (mount) noteLoad(mount)
  })

  /** @param {string} path */
  const liveMounts = path => mountsOf(ctx).filter(mount => mount.path === path && !mount.entry.disabled)
  /** @param {string} path */
  async function reload(path) {
    await Promise.all(liveMounts(path).map(({ entry }) => entry.fiber?.restart()))
  }

  return {
    routes: {
      'hooks/list': {
        fields: { sessionId: 'string?' },
        async handle({ sessionId }) {
          const mounts = mountsOf(ctx)
          const paths = await pathsOf(ctx, sessionId)
          const files = await Promise.all(paths.map(path =>
            describe(command, path, mounts.filter(mount => mount.path === path))))
          return { files: files.filter(file => file.bridge !== 'unmounted' || file.hooks.length > 0 || file.problem) }
        },
      },
      'hooks/switch': {
        fields: { sessionId: 'string?', path: 'string', version: 'string', id: 'string', enabled: 'boolean' },
        async handle({ sessionId, path, version, id, enabled }) {
          // A hook can be restored after its bridge has gone, or it would stay off in Claude Code or Codex for good.
          const restoring = enabled && (await pathsOf(ctx, sessionId)).includes(path)
          const mounts = liveMounts(path)
          if (mounts.length === 0 && !restoring) throw new Refusal('not-mounted', { path })
          const text = readUnchanged(path, version)
          const hook = parseHooks(path, text).hooks.find(hook => hook.id === id)
          if (!hook) throw new Refusal('gone', { name: id })
          if (lockOf(hook, mounts)) throw new Refusal('locked', { name: hook.event })
          if (hook.enabled === enabled) return
          replaceText(path, withHookSwitched(text, hook))
          await reload(path)
        },
      },
      'hooks/reload': { fields: { path: 'string' }, handle: ({ path }) => reload(path) },
      'hooks/reveal': {
        fields: { sessionId: 'string?', path: 'string', id: 'string' },
        async handle({ sessionId, path, id }) {
          const isListed = (await pathsOf(ctx, sessionId)).includes(path)
          const hooks = isListed ? (await hooksOf(command, path, readText(path).text)).hooks : []
          const hook = hooks.find(hook => hook.id === id)
          if (!hook) throw new Refusal('gone', { name: id })
          return { text: textOf(hook).written }
        },
      },
    },
    watch: report => watchRows(ctx, names, () => report({ topic: 'hooks' })),
  }
}

/** @param {Mount} mount */
function noteLoad({ entry, path }) {
  try {
    loaded.set(entry, readText(path).version)
  } catch {
    // The listing meets the same error, and reports it.
  }
}

/**
 * @param {Context} ctx
 * @returns {Mount[]}
 */
function mountsOf(ctx) {
  return BRIDGES.flatMap(bridge => rowsOf(ctx, bridge.name).flatMap(({ entry }) => {
    const { configPath } = configOf(entry)
    return typeof configPath === 'string' ? [{ entry, bridge, path: identity(resolve(configPath)) }] : []
  }))
}

/**
 * The bridges' files, then the usual places.
 * @param {Context} ctx
 * @param {string} [sessionId]
 */
async function pathsOf(ctx, sessionId) {
  const folders = sessionId ? projectFolders((await sessionOf(ctx, sessionId)).cwd, ['.git']) : []
  const codexHomes = [process.env.CODEX_HOME || join(homedir(), '.codex'), ...folders.map(at => join(at, '.codex'))]
  const usual = [
    join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json'),
    ...folders.flatMap(folder => ['settings.json', 'settings.local.json'].map(name => join(folder, '.claude', name))),
    ...codexHomes.flatMap(folder => ['hooks.json', 'config.toml'].map(name => join(folder, name))),
  ]
  return [...new Set([...mountsOf(ctx).map(mount => mount.path), ...usual.map(identity)])]
}

/**
 * One name for a file that is reached through several links.
 * @param {string} path
 */
function identity(path) {
  try {
    return realTarget(path)
  } catch {
    // Reading it meets the same error, and reports it.
    return path
  }
}

/**
 * Harness has no TOML parser, so the binary reads Codex's `config.toml`.
 * @param {Command} command
 * @param {string} path
 * @param {string} text
 */
async function hooksOf(command, path, text) {
  if (!path.endsWith('.toml')) return parseHooks(path, text)
  if (!text.includes('hooks')) return { hooks: [], plain: false }
  const { table } = await command(['toml'], text).catch(error => {
    throw error instanceof Refusal ? error : new Refusal('bad-toml', { path, cause: redact(causeOf(error)) })
  })
  return { hooks: hooksIn({ hooks: table.hooks ?? {} }), plain: false }
}

/**
 * @param {Command} command
 * @param {string} path
 * @param {Mount[]} mounts
 * @returns {Promise<HookFile>}
 */
async function describe(command, path, mounts) {
  const live = mounts.filter(({ entry }) => !entry.disabled)
  const running = live.some(({ entry }) => entry.fiber?.state === FIBER.active)
  const bridge = running ? 'active' : live.length > 0 ? 'stalled' : mounts.length > 0 ? 'off' : 'unmounted'
  const label = labelOf(path)
  try {
    const { text, version } = readText(path)
    if (version === MISSING && mounts.length > 0) throw new Refusal('no-file', { path })
    const { hooks, plain } = await hooksOf(command, path, text)
    const problem = plain || mounts.length === 0 ? undefined : { code: 'not-plain-json' }
    const isStale = running && live.some(({ entry }) => loaded.get(entry) !== version)
    const views = hooks.map(hook => view(hook, live))
    return { path, label, bridge: isStale ? 'stale' : bridge, version, problem, hooks: views }
  } catch (error) {
    return { path, label, bridge, hooks: [], problem: problemOf(error) }
  }
}

/**
 * @param {WrittenHook} hook
 * @param {Mount[]} mounts
 * @returns {Hook}
 */
function view(hook, mounts) {
  const { id, event, matcher, enabled } = hook
  const locked = mounts.length > 0 ? lockOf(hook, mounts) : undefined
  return { id, event, matcher, command: textOf(hook).masked, enabled, locked }
}

/**
 * What a hook runs, calls or asks.
 * @param {WrittenHook} hook
 */
function textOf({ command, fields: { args, url, prompt, type } }) {
  if (command !== undefined && Array.isArray(args)) {
    const words = [command, ...args.map(String)]
    return { written: words.join(' '), masked: maskWords(words).join(' ') }
  }
  if (command !== undefined) return { written: command, masked: maskScript(command) }
  if (typeof url === 'string') return { written: url, masked: maskUrl(url) }
  const written = String(prompt ?? type)
  return { written, masked: redact(written) }
}

/**
 * @param {WrittenHook} hook
 * @param {Mount[]} mounts
 * @returns {Hook['locked']}
 */
function lockOf({ event, command, enabled, fields }, mounts) {
  if (!enabled) return undefined
  if (command === undefined || (typeof fields.type === 'string' && fields.type !== 'command')) return 'type'
  if (!mounts.some(({ bridge }) => bridge.events.includes(event))) return 'event'
  if (fields.async === true && !mounts.some(({ bridge }) => bridge.async)) return 'async'
  // Claude Code starts such a command with no shell, and would look for a program named `exit 0`.
  return fields.args === undefined ? undefined : 'args'
}
