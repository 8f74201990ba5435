/**
 * Reads a hooks file, and switches one command in it.
 *
 * The file may be Claude Code's or Codex's own. Codex drops every hook over an unknown `type` or a missing `command`,
 * and Claude Code drops unknown keys when it saves. So a hook that is off stays a valid hook, whose command does
 * nothing and carries the original in a comment.
 */

import { Refusal } from './refusal.js'

const OFF = 'exit 0 # switched off in Harness: '
/** Whatever sh, PowerShell or cmd, which has no such comments, might act on. */
const UNSAFE = /[^\w ./:=,@+~\u0080-\uffff-]/g

const STRING = /"(?:[^"\\]|\\.)*"/g
const COMMENT = new RegExp(String.raw`${STRING.source}|^\uFEFF|//.*|/\*[^]*?\*/`, 'g')
const LAST_COMMA = new RegExp(String.raw`${STRING.source}|,(?=\s*[\]}])`, 'g')

/**
 * @typedef {object} WrittenHook
 * @property {string} id
 * @property {string} event
 * @property {string} [matcher]
 * @property {Record<string, unknown>} fields
 * @property {string} [command] What it runs when it is on.
 * @property {boolean} enabled
 */

/**
 * @param {string} path
 * @param {string} text
 * @returns {{ hooks: WrittenHook[], plain: boolean }} A bridge loads nothing from a file that is not `plain` JSON.
 */
export function parseHooks(path, text) {
  const json = blanked(text)
  try {
    return { hooks: hooksIn(JSON.parse(json.trim() ? json : '{}')), plain: json === text }
  } catch (error) {
    // The parser's own message may quote the file.
    const line = String(error).match(/\(line (\d+) column \d+\)$/)?.[1]
    throw new Refusal(line ? 'bad-json-line' : 'bad-json', { path, ...line && { line } })
  }
}

/**
 * The file's text with one command switched. Switching it back gives the same bytes.
 * @param {string} text
 * @param {WrittenHook} hook
 */
export function withHookSwitched(text, hook) {
  const json = blanked(text)
  // The same command may stand in several places: the right one is that which changes this hook.
  for (const { 0: literal, index } of json.matchAll(STRING)) {
    if (JSON.parse(literal) !== hook.fields.command) continue
    const other = hook.enabled ? parked(literal) : unparked(JSON.parse(literal))
    /** @param {string} source */
    const edit = source => source.slice(0, index) + other + source.slice(index + literal.length)
    if (hooksIn(JSON.parse(edit(json))).find(({ id }) => id === hook.id)?.enabled === !hook.enabled) return edit(text)
  }
  throw new Refusal('locked', { name: hook.event })
}

/**
 * JSON with spaces in place of a byte order mark, comments and trailing commas, so that offsets still hold.
 * @param {string} text
 */
function blanked(text) {
  /** @param {string} match */
  const blank = match => match.startsWith('"') ? match : match.replace(/[^\n]/g, ' ')
  return text.replace(COMMENT, blank).replace(LAST_COMMA, blank)
}

/**
 * @param {{ hooks?: unknown } | null} root The outer `hooks` is optional.
 * @returns {WrittenHook[]}
 */
export function hooksIn(root) {
  /** @type {(value: unknown) => Record<string, unknown>[]} */
  const objects = value => Array.isArray(value) ? value.map(Object) : []
  return Object.entries(Object(root?.hooks ?? root)).flatMap(([event, groups]) =>
    objects(groups).flatMap(({ matcher, hooks }, group) => objects(hooks).map((fields, index) => {
      const written = typeof fields.command === 'string' ? fields.command : undefined
      const original = written && unparked(written)
      return {
        id: `${event}/${group}/${index}`,
        event,
        matcher: typeof matcher === 'string' ? matcher : undefined,
        fields,
        command: original ? JSON.parse(original) : written,
        enabled: !original,
      }
    })))
}

/** @param {string} literal A command as the file spells it, quotes and escapes included. */
function parked(literal) {
  /** @param {string} char */
  const escape = char => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`
  return `"${OFF}${literal.slice(1, -1).replace(UNSAFE, escape)}"`
}

/**
 * The literal that a switched-off command carries, if it is one.
 * @param {string} command
 */
function unparked(command) {
  if (!command.startsWith(OFF)) return undefined
  try {
    const literal = `"${decodeURIComponent(command.slice(OFF.length))}"`
    JSON.parse(literal)
    return literal
  } catch {
    // Edited past recognition, it counts as an ordinary command.
    return undefined
  }
}
