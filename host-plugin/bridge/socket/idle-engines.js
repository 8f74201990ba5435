/** Keeps the number of idle engines down. Each marks itself while it is idle, and sends the longest idle away. */

import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { liveCard } from './cards.js'
import { forward } from './client.js'

const MAX_IDLE = 3
const MARK = 'idle'

/** @param {string} folder The engine's own, in `engines/` of the home. */
export function markBusy(folder) {
  try {
    rmSync(join(folder, MARK), { force: true })
  } catch {
    // With the mark left, another engine may ask this one to leave, which it does not while it has work.
  }
}

/**
 * Marks this engine as idle, and asks those beyond the limit to leave. One that has found work by then stays.
 * @param {string} folder
 */
export async function markIdle(folder) {
  const engines = dirname(folder)
  const home = dirname(engines)
  writeFileSync(join(folder, MARK), '', { mode: 0o600 })
  const others = readdirSync(engines, { withFileTypes: true })
    .filter(entry => entry.isDirectory() && entry.name !== basename(folder))
    .map(({ name }) => ({ id: name, since: statSync(join(engines, name, MARK), { throwIfNoEntry: false })?.mtimeMs }))
    .filter(({ since }) => since)
    .sort((one, other) => Number(other.since) - Number(one.since))
  if (others.length < MAX_IDLE) return
  const cards = (await Promise.all(others.map(({ id }) => liveCard(home, id)))).filter(card => card !== undefined)
  await Promise.all(cards.slice(MAX_IDLE - 1).map(card => forward(home, card, 'stop', {})))
}
