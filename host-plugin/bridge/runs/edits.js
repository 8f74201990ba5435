/** A run's changes where git cannot tell: the files that Harness's file tools wrote, before and after. */

import { isUtf8 } from 'node:buffer'
import { readFile, realpath, stat } from 'node:fs/promises'
import { relative, sep } from 'node:path'
import { writeAtomic } from '../../files.js'
import { contains } from '../home.js'

const MAX_FILE_BYTES = 4 * 1024 * 1024

/** @typedef {{ oldStart: number, oldLines: number, newStart: number, newLines: number, lines: string[] }} Hunk */

/** @typedef {(before: string, after: string) => Hunk[] | undefined} Compare Gives up on texts too far apart. */

/** @typedef {{ text?: string, absent?: boolean, stamp?: number }} Content A binary or huge file has only a stamp. */

export class Edits {
  /** @type {Map<string, Content>} */
  #before = new Map()

  /**
   * @param {string} root Where paths start.
   * @param {string} project The folder whose files count.
   */
  constructor(root, project) {
    this.root = root
    this.project = project
  }

  /** @param {string} path */
  async remember(path) {
    if (!contains(this.project, path) || this.#before.has(path)) return
    this.#before.set(path, await contentOf(path, this.project))
  }

  /**
   * Lists the changed files.
   * @param {() => Promise<Compare>} loadCompare
   * @param {string} [patchFile] Gets the patch, if there is anything to put in it.
   */
  async list(loadCompare, patchFile) {
    const files = []
    let patch = ''
    for (const [absolute, before] of [...this.#before].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const after = await contentOf(absolute, this.project)
      if (before.text === after.text && before.absent === after.absent && before.stamp === after.stamp) continue
      const path = relative(this.root, absolute).replaceAll(sep, '/')
      const hunks = before.stamp || after.stamp ? undefined : (await loadCompare())(before.text ?? '', after.text ?? '')
      /** @param {string} sign */
      const count = sign => (hunks ?? []).flatMap(hunk => hunk.lines).filter(line => line[0] === sign).length
      files.push({ path, added: count('+'), deleted: count('-') })
      if (hunks) patch += section(path, before, after, hunks)
    }
    if (patch && patchFile) writeAtomic(patchFile, patch)
    return files
  }
}

/**
 * @param {string} path
 * @param {string} project
 * @returns {Promise<Content>}
 */
async function contentOf(path, project) {
  // A command may have put a link to some file outside the project in its place.
  const real = await realpath(path).catch(() => undefined)
  const found = real && (await stat(real).catch(() => undefined))
  if (!found || !found.isFile()) return { absent: true }
  const isReadable = contains(await realpath(project), real) && found.size <= MAX_FILE_BYTES
  const bytes = isReadable ? await readFile(path) : undefined
  return bytes && isUtf8(bytes) ? { text: bytes.toString() } : { stamp: found.ctimeMs }
}

/**
 * One file's part of a patch, in git's form.
 * @param {string} path
 * @param {Content} before
 * @param {Content} after
 * @param {Hunk[]} hunks
 */
function section(path, before, after, hunks) {
  const [a, b] = [`a/${path}`, `b/${path}`].map(name => (/["\\\n\t]/.test(name) ? JSON.stringify(name) : name))
  const lines = [`diff --git ${a} ${b}`]
  if (before.absent || after.absent) lines.push(`${before.absent ? 'new' : 'deleted'} file mode 100644`)
  if (hunks.length) lines.push(`--- ${before.absent ? '/dev/null' : a}`, `+++ ${after.absent ? '/dev/null' : b}`)
  /** @type {(start: number, count: number) => string} */
  const range = (start, count) => `${count ? start : start - 1},${count}`
  for (const hunk of hunks) {
    lines.push(
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      hunk.lines.join('\n'),
    )
  }
  return `${lines.join('\n')}\n`
}
