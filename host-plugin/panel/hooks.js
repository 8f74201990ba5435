/** The Hooks tab: the file of each hook bridge, with switches, and the files in the usual places, without. */

/** @import { Context, Entry } from './harness.js' */
/** @import { WrittenHook } from './hook-file.js' */
/** @import { Hook, HookFile, Tab } from './types.js' */
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { FIBER, configOf, rowsOf, sessionOf, watchRows } from './harness.js'
import { parseHooks, withHookSwitched } from './hook-file.js'
import { redact } from './redact.js'
import { Refusal, problemOf } from './refusal.js'
import { MISSING, labelOf, projectFolders, readText, readUnchanged, realTarget, replaceText } from './user-files.js'

const EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop']

/** What each bridge runs. */
const BRIDGES = [
  { name: '@deepseek-ai/dsh-hooks-claude-code', events: [...EVENTS, 'SubagentStart', 'SubagentStop'], async: true },
  { name: '@deepseek-ai/dsh-hooks-codex', events: EVENTS, async: false },
]

/** @typedef {{ entry: Entry, path: string, bridge: typeof BRIDGES[number] }} Mount */

/**
 * @param {Context} ctx
 * @returns {Tab<'hooks'>}
 */
export function hooksTab(ctx) {
  return {
    routes: {
      'hooks/list': {
        fields: { sessionId: 'string?' },
        async handle({ sessionId }) {
          const mounts = mountsOf(ctx)
          const paths = await pathsOf(ctx, sessionId)
          const files = paths.map(path => describe(path, mounts.filter(mount => mount.path === path)))
          return { files: files.filter(file => file.bridge !== 'unmounted' || file.hooks.length > 0 || file.problem) }
        },
      },
      'hooks/switch': {
        fields: { sessionId: 'string?', path: 'string', version: 'string', id: 'string', enabled: 'boolean' },
        async handle({ sessionId, path, version, id, enabled }) {
          // A hook can be restored after its bridge has gone, or it would stay off in Claude Code or Codex for good.
          const restoring = enabled && (await pathsOf(ctx, sessionId)).includes(path)
          const mounts = mountsOf(ctx).filter(mount => mount.path === path && !mount.entry.disabled)
          if (mounts.length === 0 && !restoring) throw new Refusal('not-mounted', { path })
          const text = readUnchanged(path, version)
          const hook = parseHooks(path, text).hooks.find(hook => hook.id === id)
          if (!hook) throw new Refusal('gone', { name: id })
          if (lockOf(hook, mounts)) throw new Refusal('locked', { name: hook.event })
          if (hook.enabled === enabled) return
          replaceText(path, withHookSwitched(text, hook))
          // A bridge reads its file once, as it starts.
          await Promise.all(mounts.map(({ entry }) => entry.fiber?.restart()))
        },
      },
    },
    watch: report => watchRows(ctx, BRIDGES.map(bridge => bridge.name), () => report({ topic: 'hooks' })),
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
  const usual = [
    join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json'),
    join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'hooks.json'),
    ...folders.flatMap(folder =>
      ['.claude/settings.json', '.claude/settings.local.json', '.codex/hooks.json'].map(name => join(folder, name))),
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
 * @param {string} path
 * @param {Mount[]} mounts
 * @returns {HookFile}
 */
function describe(path, mounts) {
  const live = mounts.filter(({ entry }) => !entry.disabled)
  const running = live.some(({ entry }) => entry.fiber?.state === FIBER.active)
  const bridge = running ? 'active' : live.length > 0 ? 'stalled' : mounts.length > 0 ? 'off' : 'unmounted'
  const label = labelOf(path)
  try {
    const { text, version } = readText(path)
    if (version === MISSING && mounts.length > 0) throw new Refusal('no-file', { path })
    const { hooks, plain } = parseHooks(path, text)
    const problem = plain || mounts.length === 0 ? undefined : { code: 'not-plain-json' }
    return { path, label, bridge, version, problem, hooks: hooks.map(hook => view(hook, live)) }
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
  const { id, event, matcher, command, enabled, fields } = hook
  const words = [command ?? fields.type, Array.isArray(fields.args) ? fields.args : []].flat()
  const locked = mounts.length > 0 ? lockOf(hook, mounts) : undefined
  return { id, event, matcher, command: redact(words.join(' ')), enabled, locked }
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
