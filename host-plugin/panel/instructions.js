/** The AGENTS.md tab: a session's instruction chain, and an editor for each file in it. */

/** @import { Context } from './harness.js' */
/** @import { Tab } from './types.js' */
import { existsSync } from 'node:fs'
import { contains } from '../bridge/home.js'
import { sessionOf } from './harness.js'
import { loadChain, planOf } from './instruction-chain.js'
import { Refusal } from './refusal.js'
import { MAX_FILE_BYTES, labelOf, readText, readUnchanged, realTarget, replaceText } from './user-files.js'

const BOM = /^\uFEFF/
const LINE_END = /(\r\n|\r|\n)/

/**
 * @param {Context} ctx
 * @returns {Tab<'instructions'>}
 */
export function instructionsTab(ctx) {
  return {
    routes: {
      'instructions/list': {
        fields: { sessionId: 'string' },
        async handle({ sessionId }) {
          const session = await sessionOf(ctx, sessionId)
          const plan = await planOf(ctx, session)
          return { folder: labelOf(session.cwd), preset: session.preset, chain: plan && await loadChain(ctx, plan) }
        },
      },
      'instructions/read': {
        fields: { sessionId: 'string', path: 'string' },
        async handle({ sessionId, path }) {
          const { text, version } = readText(await editable(ctx, sessionId, path))
          return { text: linesOf(text).map(({ line }) => line).join('\n'), version }
        },
      },
      'instructions/save': {
        fields: { sessionId: 'string', path: 'string', version: 'string', text: 'string' },
        maxBytes: 4 * 1024 * 1024,
        async handle({ sessionId, path, version, text }) {
          const target = await editable(ctx, sessionId, path)
          const content = spelledLike(readUnchanged(target, version), text)
          if (Buffer.byteLength(content) > MAX_FILE_BYTES) throw new Refusal('text-too-large')
          replaceText(target, content)
        },
      },
    },
  }
}

/**
 * The real file behind one of a session's candidates. A cloned project can hold a link to anywhere.
 * @param {Context} ctx
 * @param {string} sessionId
 * @param {string} path
 */
async function editable(ctx, sessionId, path) {
  const plan = await planOf(ctx, await sessionOf(ctx, sessionId))
  const place = plan?.places.find(place => place.path === path)
  if (!plan || !place) throw new Refusal('not-candidate', { path })
  // A save would bring back a folder that was deleted, as a worktree is by its merge.
  if (place.group !== 'homes' && !existsSync(place.group)) throw new Refusal('no-folder', { path: place.group })
  const target = realTarget(path)
  if (!plan.roots.some(root => contains(realTarget(root), target))) throw new Refusal('outside', { path, target })
  return target
}

/**
 * An editor's text with the byte order mark and line endings of the file. A line that is still there keeps its own
 * ending, and a new one takes that of the line before.
 * @param {string} original
 * @param {string} edited
 */
function spelledLike(original, edited) {
  const before = linesOf(original)
  const known = Map.groupBy(before.toReversed(), ({ line }) => line)
  let ending = before[0].ending || '\n'
  const lines = linesOf(edited).map(({ line, ending: ends }) => {
    ending = known.get(line)?.pop()?.ending || ending
    return ends ? line + ending : line
  })
  return (original.match(BOM)?.[0] ?? '') + lines.join('')
}

/**
 * The last line has no ending.
 * @param {string} text
 */
function linesOf(text) {
  const parts = text.replace(BOM, '').split(LINE_END)
  return parts.flatMap((line, index) => index % 2 ? [] : [{ line, ending: parts[index + 1] ?? '' }])
}
