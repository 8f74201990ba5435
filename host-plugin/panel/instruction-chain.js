/** What Harness's instruction loader would give a new session, and what became of each file that it looks for. */

/** @import { Context } from './harness.js' */
/** @import { Candidate, Chain } from './types.js' */
import { statSync } from 'node:fs'
import { join, relative } from 'node:path'
import { PACKAGES, hasTwoBudgets, loadPackage, presets, rowsOf, runningConfig, service } from './harness.js'
import { Refusal } from './refusal.js'
import { labelOf, projectFolders } from './user-files.js'


/**
 * @typedef {object} LoaderOptions
 * @property {string} cwd
 * @property {number} maxBytes
 * @property {number} maxSourceBytes
 * @property {string[]} projectRootMarkers
 * @property {string[]} instructionFileCandidates
 * @property {string[]} localInstructionFileCandidates
 */

/** @typedef {{ path: string, label: string, group: string }} Place Equal files of one group are loaded once. */
/** @typedef {{ options: LoaderOptions, places: Place[], roots: string[] }} Plan */

/**
 * @typedef {object} Rendered
 * @property {string} text
 * @property {{ absolutePath: string }[]} omitted
 * @property {{ displayPath: string, includedBytes: number }[]} truncated
 */

/**
 * Where the loader looks, in its order; its own listing leaves out missing files. Nothing, if the preset has no loader.
 * @param {Context} ctx
 * @param {{ cwd: string, preset: string }} session
 * @returns {Promise<Plan | undefined>}
 */
export async function planOf(ctx, { cwd, preset }) {
  if (!presets(ctx).some(mount => mount.presetId === preset)) throw new Refusal('no-preset', { name: preset })
  const row = rowsOf(ctx, PACKAGES.instructions)
    .findLast(row => !row.entry.disabled && (row.preset ?? preset) === preset)
  if (!row) return undefined
  // A row cannot move the two homes or the root, though a direct caller of the loader can.
  const unmoved = { dshHome: undefined, agentsHome: undefined, projectRoot: undefined }
  /** @type {LoaderOptions} */
  const options = { ...Object(runningConfig(row.entry)), ...unmoved, cwd }

  const { resolveDshHome, resolveAgentsHome } = await loadPackage(ctx, 'homePaths')
  /** @type {string[]} */
  const homes = [resolveDshHome(), resolveAgentsHome()]
  const folders = projectFolders(cwd, options.projectRootMarkers)
  const names = [...options.instructionFileCandidates, ...options.localInstructionFileCandidates]
    .filter(name => !/^\.{0,2}$|[\\/]/.test(name))
  const places = [
    ...homes.map(home => join(home, 'AGENTS.md')).map(path => ({ path, label: labelOf(path), group: 'homes' })),
    ...folders.flatMap(folder => names.map(name => join(folder, name))
      .map(path => ({ path, label: relative(folders[0], path), group: folder }))),
  ]
  const distinct = places.filter((place, index) => places.findIndex(({ path }) => path === place.path) === index)
  return { options, places: distinct, roots: [folders[0], ...homes] }
}

/**
 * @param {Context} ctx
 * @param {Plan} plan
 * @returns {Promise<Chain>}
 */
export async function loadChain(ctx, { options, places }) {
  const loader = await loadPackage(ctx, 'instructions')
  /** @type {Rendered | undefined} */
  const rendered = await loader.loadBaselineInstructions(options, service(ctx, 'fs'))
  const { text = '', omitted = [], truncated = [] } = rendered ?? {}

  /** @type {(Place & { content: string })[]} */
  const kept = []
  /** @type {Candidate[]} */
  const files = []
  for (const place of places) {
    const { path, label, group } = place
    const { fate, bytes, content = '' } = await read(ctx, path, options.maxSourceBytes)
    const original = fate ? undefined : kept.find(other => other.group === group && other.content === content)?.label
    if (!fate && !original) kept.push({ ...place, content })
    const dropped = !rendered || omitted.some(file => file.absolutePath === path)
    const outcome = fate ?? (original ? 'duplicate' : dropped ? 'omitted' : content ? 'loaded' : 'empty')
    files.push({ path, label, bytes, original, fate: outcome })
  }
  /** @type {{ absolutePath: string, displayPath: string }[]} */
  const found = truncated.length > 0 ? await loader.discoverBaselineInstructionFiles(options) : []
  for (const { displayPath, includedBytes } of truncated) {
    const path = found.find(file => file.displayPath === displayPath)?.absolutePath
    Object.assign(files.find(file => file.path === path) ?? {}, { fate: 'truncated', kept: includedBytes })
  }
  const hasBoth = new Set(kept.map(({ group }) => group === 'homes')).size === 2
  const split = hasBoth && hasTwoBudgets(loader)
  return { budget: options.maxBytes * (split ? 2 : 1), split, used: Buffer.byteLength(text), text, files }
}

/**
 * A file's trimmed content, read as the loader reads it, or the fate that keeps it out.
 * @param {Context} ctx
 * @param {string} path
 * @param {number} cap
 * @returns {Promise<{ fate?: Candidate['fate'], bytes?: number, content?: string }>}
 */
async function read(ctx, path, cap) {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) return { fate: 'missing' }
    if (!stats.isFile()) return { fate: 'unreadable' }
    if (stats.size > cap) return { fate: 'oversize', bytes: stats.size }
    const fs = service(ctx, 'fs')
    const chunks = await Array.fromAsync(await fs.streamText(await fs.resolve(path)))
    return { bytes: stats.size, content: chunks.join('').trim() }
  } catch {
    return { fate: 'unreadable' }
  }
}
