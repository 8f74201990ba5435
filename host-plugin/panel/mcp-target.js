/** What of an MCP server's configuration may be shown, and what must not be. */

/** @import { McpSource } from './types.js' */
import { COMPUTED, hiddenIn, maskUrl, maskWords } from './mask.js'

/** @param {McpSource} source */
export function targetOf({ written, config }) {
  const { transport } = config
  const values = Object(transport === 'stdio' ? config.env : config.headers ?? config.env)
  return {
    transport: typeof transport === 'string' ? transport : COMPUTED,
    target: commandLine(masked(written)),
    keys: '__jsExpr' in values ? [COMPUTED] : Object.keys(values),
  }
}

/**
 * The address or command as the file has it. What `!!js` computes is not part of that.
 * @param {McpSource} source
 */
export function revealed({ written }) {
  return commandLine(partsOf(written))
}

/**
 * The values to hide wherever they turn up, as a server may repeat them in an error.
 * @param {unknown} written
 * @param {Record<string, unknown>} config
 */
export function secretsOf(written, config) {
  const plain = partsOf(written)
  const parts = partsOf(config)
  const shown = masked(config)
  return [
    ...valuesOf(config.env),
    ...valuesOf(config.headers).flatMap(value => [value, value.replace(/^\w+ +/, '')]),
    ...parts.filter(part => !plain.includes(part)),
    ...parts.flatMap((part, at) => hiddenIn(part, plain.includes(part) ? shown[at] : '')),
  ]
}

/**
 * A server's address, or its command and arguments.
 * @param {unknown} config
 */
function partsOf(config) {
  const { url, command, args = [], __jsExpr } = Object(config)
  if (__jsExpr) return [COMPUTED]
  return (url ? [url] : [command, args].flat()).map(part => typeof part === 'object' ? COMPUTED : String(part ?? ''))
}

/** @param {unknown} config */
function masked(config) {
  return Object(config).url ? partsOf(config).map(maskUrl) : maskWords(partsOf(config))
}

/** @param {string[]} parts */
function commandLine(parts) {
  return parts.map(part => /\s/.test(part) ? `"${part}"` : part).join(' ')
}

/** @param {unknown} record */
function valuesOf(record) {
  return Object.values(Object(record)).filter(value => typeof value !== 'object').map(String)
}
