/**
 * Shows a command or an address by what is known to be safe: the program, the names of flags and variables, paths,
 * package names and a URL's origin. All else is masked, since a short token looks like any other word.
 */

import { existsSync } from 'node:fs'
import { MASK, SECRET_NAME } from './redact.js'

/** Stands for a `!!js` expression, which is how people keep a credential out of the file. */
export const COMPUTED = '‹js›'

/** Programs whose first operand names a package, an image, a script or a subcommand. */
const LAUNCHER =
  /(^|[\\/])(npx|npm|pnp[mx]|yarn|bunx?|deno|uvx?|pipx|python[\d.]*|docker|podman|cargo|go|git|make)(\.\w+)?$/
/** What may stand between a launcher and that operand. */
const LEADS_ON = /^(run|exec|dlx|x|tool|-[yqimt]|-it|--yes|--rm|--init|--quiet|--silent)$/
const PACKAGE = /^@?[a-z\d][\w./-]*([@:][\w.^~-]+|==[\w.]+)?$/
const SCOPED_PACKAGE = /^@[a-z][a-z\d-]*\/[a-z][a-z\d.-]*(@[\w.^~-]+)?$/
const FLAG = /^(--[a-zA-Z][a-zA-Z\d-]*|-[a-zA-Z]{1,3}|--?)$/
const ASSIGNMENT = /^(--[a-zA-Z][a-zA-Z\d-]*|[A-Z][A-Z\d_]*)=(?!=)(.+)$/s
const REFERENCE = /^(\$[A-Z_][A-Z\d_]*|\$\{[\w:./-]+\}|%[A-Z_]+%)$/
const ANCHORED_PATH = /^(\.{1,2}|~|[a-zA-Z]:|\$[A-Z_]+|\$\{\w+\}|%[A-Z_]+%)([\\/][^?=:]*)?$/
const FILE_NAME = /^[\p{L}\d_./\\-]+\.([cm]?[jt]s|py|sh|ps1|rb|jar|json|toml|ya?ml|md|db|sqlite|log)$/u
const URL_PARTS = /^([a-z][a-z\d+]*:\/\/)(.*@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?(\/[^?#]*)?([?#].*)?$/is
const ROUTE_WORD = /^(mcp|sse|api|v\d|)$/

/** An operator of the shell, or a word with its quotes. */
const SHELL_TOKEN = /(\$\(|[`()|&;\n]|\d?[<>]+(?:&\d)?)|(?:\\.|"(?:\\.|[^"\\])*"?|'[^']*'?|(?!\$\()[^\s`()|&;<>])+/gs

/**
 * @param {string[]} words A program and its arguments.
 * @returns {string[]} As many words.
 */
export function maskWords(words) {
  const start = words.findIndex(word => !/^\w+=/.test(word))
  const operand = LAUNCHER.test(words[start]) ? words.findIndex((word, at) => at > start && !LEADS_ON.test(word)) : 0
  return words.map((word, at) => {
    const isNamed = at > start && (at < operand || operand < 0 || (at === operand && PACKAGE.test(word)))
    const isProgram = at === start && !/[=@]|:\/\//.test(word) && (isPath(word) || !/\s/.test(word))
    return isNamed || isProgram ? word : maskArgument(word, words[at - 1])
  })
}

/**
 * A line for the shell, with its operators and spacing.
 * @param {string} line
 */
export function maskScript(line) {
  /** @type {string[]} The words of the command so far. */
  let words = []
  let isRedirected = false
  return line.replace(SHELL_TOKEN, (token, /** @type {string | undefined} */ operator, at) => {
    // A bare password may hold an operator, and what follows it is then no program.
    const isJoined = /\w[&;|(]$/.test(line.slice(Math.max(at - 2, 0), at))
    if (operator) {
      isRedirected = /[<>]$/.test(operator)
      if (!/[<>)]/.test(operator)) words = []
      return token
    }
    if (/^[A-Z_]+=$/.test(token) && line.startsWith('$(', at + token.length)) return token
    const word = token.replace(/["']/g, '')
    // The program and the word before decide; only a launcher looks further back, and not far.
    words = [...words.slice(0, 12), ...words.slice(12).slice(-1), word]
    const shown = isRedirected || isJoined ? maskValue(word) : maskWords(words)[words.length - 1]
    isRedirected = false
    return shown === word ? token : shown
  })
}

/** @param {string} address */
export function maskUrl(address) {
  const [, scheme, login, host, port = '', path = '', rest = ''] = address.match(URL_PARTS) ?? []
  if (!scheme) return address === COMPUTED ? address : MASK
  // An `@` in a path or query would make the host that follows it a guess.
  if (login && /[/?#]/.test(login)) return scheme + MASK
  const route = path.split('/').map(word => ROUTE_WORD.test(word) ? word : MASK).join('/')
  const query = rest.replace(/([?&#])([a-z_]+=(?=[^=&#]))?[^&#]*/g, `$1$2${MASK}`)
  return `${scheme}${login ? `${MASK}@` : ''}${host}${port}${route}${query}`
}

/**
 * The pieces of `word` that `shown` masks, to hide where a program repeats them.
 * @param {string} word
 * @param {string} shown
 */
export function hiddenIn(word, shown) {
  const value = word.replace(/^(--[\w-]+=|-\w)/, '')
  const kept = shown.split(/[^\w.~%+-]+/)
  const pieces = [word, value, ...value.split(/[\s/?&#=:@]+/)]
  return shown === word ? [] : pieces.filter(piece => piece.length > 3 && !kept.includes(piece))
}

/**
 * @param {string} word
 * @param {string} [before]
 */
function maskArgument(word, before = '') {
  const [, name, value] = word.match(ASSIGNMENT) ?? []
  if (name) return `${name}=${maskValue(value, name)}`
  if (FLAG.test(word)) return word
  if (/^-[a-zA-Z]/.test(word)) return word.slice(0, 2) + MASK
  return maskValue(word, FLAG.test(before) ? before : '')
}

/**
 * @param {string} value
 * @param {string} [name] Of the flag or variable that it is given to.
 */
function maskValue(value, name = '') {
  if (value === COMPUTED || REFERENCE.test(value)) return value
  if (SECRET_NAME.test(name)) return MASK
  if (value.includes('://')) return maskUrl(value)
  const isSetting = /(port|timeout)$/i.test(name) && /^\d{1,6}$/.test(value)
  return isSetting || isPath(value) || SCOPED_PACKAGE.test(value) ? value : MASK
}

/**
 * A token in base64 can begin with a slash too, but not with a folder that is there.
 * @param {string} word
 */
function isPath(word) {
  const top = word.match(/^(\/[^/]*)[^?=:]*$/)?.[1]
  return top ? existsSync(top) : ANCHORED_PATH.test(word) || FILE_NAME.test(word)
}
