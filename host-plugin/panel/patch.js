/** Takes a git patch apart into files, and a file into the pairs of texts that Harness's diff component draws. */

/** @import { FileDiff, PatchedFile } from './types.js' */
import { clip } from '../bridge/text.js'

const MAX_LINES = 2000
const MAX_LINE_CHARS = 2000

/**
 * Each file's part, by its new path. A file that changes its type has two sections, which are joined.
 * @param {string} patch
 */
export function splitPatch(patch) {
  /** @type {Map<string, string>} */
  const files = new Map()
  for (const section of `\n${patch}`.split('\ndiff --git ').slice(1)) {
    const text = section.replace(/\nGIT binary patch\n.*/s, '\nGIT binary patch')
    const path = pathOf(text)
    files.set(path, `${files.get(path) ?? ''}diff --git ${text}\n`)
  }
  return files
}

/**
 * @param {string} path
 * @param {string} text
 * @returns {PatchedFile}
 */
export function summaryOf(path, text) {
  const signs = hunksOf(text).flatMap(({ lines }) => lines.map(line => line[0]))
  const count = (/** @type {string} */ wanted) => signs.filter(sign => sign === wanted).length
  const binary = /\n(GIT binary patch|Binary files )/.test(text) || undefined
  return { path, added: count('+'), deleted: count('-'), binary }
}

/**
 * @param {string} text
 * @returns {FileDiff}
 */
export function diffOf(text) {
  const all = hunksOf(text)
  let room = MAX_LINES
  const hunks = all.flatMap(({ line, lines }) => {
    const shown = lines.slice(0, Math.max(room, 0))
    room -= lines.length
    return shown.length > 0 ? [{ line, oldText: sideOf(shown, '+'), newText: sideOf(shown, '-') }] : []
  })
  const facts = text.split('\n').filter(line => /^((old|new|new file|deleted file) mode|rename from) /.test(line))
  const isClipped = all.some(({ lines }) => lines.some(line => line.length > MAX_LINE_CHARS))
  return { facts, hunks, cut: room < 0 || isClipped }
}

/** @param {string} text */
function hunksOf(text) {
  /** @type {{ line: number, lines: string[] }[]} */
  const hunks = []
  /** @type {string[] | undefined} */
  let lines
  for (const line of text.split('\n')) {
    const start = line.match(/^@@ -\S+ \+(\d+)/)?.[1]
    if (start) {
      lines = []
      hunks.push({ line: Number(start), lines })
    } else if (/^[-+ \\]/.test(line)) {
      lines?.push(line)
    } else {
      lines = undefined
    }
  }
  return hunks
}

/**
 * One side of a hunk. Git's remark on a missing final newline stays as a line, or that change would not show.
 * @param {string[]} lines
 * @param {'+' | '-'} other The sign of the lines that this side lacks.
 */
function sideOf(lines, other) {
  const own = lines.filter((line, at) => (line[0] === '\\' ? lines[at - 1] : line)[0] !== other)
  return own.map(line => `${line[0] === '\\' ? line : clip(line.slice(1), MAX_LINE_CHARS)}\n`).join('')
}

/** @param {string} section */
function pathOf(section) {
  const renamed = section.match(/\nrename to ([^\n]*)/)?.[1]
  // Names may hold spaces, but without a rename the two are equally long.
  const [pair] = section.split('\n', 1)
  return renamed ? unquoted(renamed) : unquoted(pair.slice(0, pair.length >> 1)).slice('a/'.length)
}

/**
 * Git quotes a name that has a quote, a backslash or a control character. Escapes of the last are left to be seen.
 * @param {string} name
 */
function unquoted(name) {
  return name.startsWith('"') ? name.slice(1, -1).replace(/\\(["\\])/g, '$1') : name
}
