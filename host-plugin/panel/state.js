/** `panel.json`: how each skill that 0.4.0 switched off spelt its two flags. Entries are only ever taken out. */

/** @import { Flags } from './skill-file.js' */
import { join } from 'node:path'
import { writeAtomic } from '../files.js'
import { Refusal } from './refusal.js'
import { MISSING, readText } from './user-files.js'

const FILE = 'panel.json'
const FORMAT = 1

/** @typedef {{ format: number, skills: Record<string, Flags> }} PanelState Skills are keyed by their real path. */

/**
 * A file that is damaged, or from a newer version, is refused and so never overwritten.
 * @param {string} home
 * @returns {PanelState}
 */
export function readState(home) {
  const path = join(home, FILE)
  const { text, version } = readText(path)
  if (version === MISSING) return { format: FORMAT, skills: {} }
  try {
    const state = JSON.parse(text)
    if (state.format === FORMAT && state.skills.constructor === Object) return state
  } catch {
    // Refused below.
  }
  throw new Refusal('bad-state', { path })
}

/**
 * @param {string} home
 * @param {PanelState} state
 */
export function writeState(home, state) {
  writeAtomic(join(home, FILE), `${JSON.stringify(state, null, 2)}\n`)
}
