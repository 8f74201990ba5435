/** Text on its way out of Harness. */

/**
 * JSON that any parser takes: half a surrogate pair, which a model or a cut can produce, becomes U+FFFD.
 * @param {unknown} value
 */
export const toJson = value =>
  JSON.stringify(value, (_, item) => (typeof item === 'string' ? item.toWellFormed() : item))

/**
 * At most `limit` UTF-16 units, cut between characters, with an ellipsis in place of the rest.
 * @param {string} text
 * @param {number} limit
 */
export const clip = (text, limit) =>
  text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`

/**
 * The last lines of some output, with an ellipsis if the first of them is cut.
 * @param {string} text
 * @param {{ lines: number, chars: number }} limits
 */
export function endOf(text, { lines, chars }) {
  const end = text.trimEnd().slice(-chars - 1).split(/\r?\n/).slice(-lines).join('\n')
  return end.length > chars ? `…${end.slice(2).replace(/^[\udc00-\udfff]/, '')}` : end
}

/** @param {{ type: string, text?: string }[]} content A message's blocks. */
export const textOf = content => content.map(block => (block.type === 'text' ? block.text : '')).join('')

/**
 * A Markdown block that nothing in `text` can close.
 * @param {string} text
 */
export function fenced(text) {
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map(ticks => ticks.length))
  const fence = '`'.repeat(longest + 1)
  return `${fence}\n${text.trimEnd()}\n${fence}`
}
