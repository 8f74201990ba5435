/** What of an MCP row's configuration may be shown, and what must not be. */

/** @import { Entry } from './harness.js' */
import { configOf } from './harness.js'
import { redact, secretsIn } from './redact.js'

/** Stands for a `!!js` expression, which is how people keep a credential out of the file. */
const COMPUTED = '‹js›'

/** @param {Entry} entry */
export function targetOf(entry) {
  const config = configOf(entry)
  const values = Object(config.env ?? config.headers)
  return {
    transport: typeof config.transport === 'string' ? config.transport : COMPUTED,
    target: redact(commandLine(partsOf(entry.options.config)), secretsOf(entry)),
    keys: '__jsExpr' in values ? [COMPUTED] : Object.keys(values),
  }
}

/**
 * The values to hide wherever they turn up, as a server may repeat them in an error.
 * @param {Entry} entry
 * @param {Record<string, unknown>} config
 */
export function secretsOf(entry, config = configOf(entry)) {
  const written = partsOf(entry.options.config)
  const parts = partsOf(config)
  const headers = Object.values(Object(config.headers)).filter(isText)
  return [
    ...Object.values(Object(config.env)).filter(isText),
    ...headers.flatMap(value => [value, value.replace(/^\w+ +/, '')]),
    ...parts.filter(part => !written.includes(part)),
    ...secretsIn(commandLine(parts)),
  ]
}

/**
 * A server's address, or its command and arguments.
 * @param {unknown} config
 */
function partsOf(config) {
  const { url, command, args = [] } = Object(config)
  return (url ? [url] : [command, args].flat()).map(part => typeof part === 'object' ? COMPUTED : String(part ?? ''))
}

/**
 * Quoted as a person would type it, which is the form that `redact` knows.
 * @param {string[]} parts
 */
function commandLine(parts) {
  return parts.map(part => {
    const [, name = '', value] = part.match(/^([\w-]+=)?(.*)/s) ?? []
    const quote = !/\s/.test(value) ? '' : value.includes('"') ? "'" : '"'
    return name + quote + value + quote
  }).join(' ')
}

/** @param {unknown} value */
function isText(value) {
  return typeof value === 'string'
}
