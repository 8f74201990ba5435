/** The rows that an engine boots without, and turns on when a session needs a preset that it then lacks. */

/** @import { Harness } from './types.js' */

/** @type {string[]} */
let deferred = []
/** @type {Promise<void> | undefined} */
let turnedOn
/** The presets that work without them; `undefined` is the default one. @type {Set<string | undefined>} */
const working = new Set()

/** @param {string[]} ids */
export function noteDeferredRows(ids) {
  deferred = ids
}

/**
 * Resolves once Harness has the preset, if it can have it at all.
 * @param {Harness} harness
 * @param {string | undefined} preset
 */
export async function providePreset(harness, preset) {
  if (!deferred.length || working.has(preset)) return
  if (turnedOn || !(await works(harness, preset))) await (turnedOn ??= turnOn(harness))
  else working.add(preset)
}

/**
 * @param {Harness} harness
 * @param {string | undefined} preset
 */
async function works({ agentPresets }, preset) {
  try {
    return !(await agentPresets.resolve(preset)).broken
  } catch {
    return false
  }
}

/**
 * In the order given, since a preset needs the services that come before it.
 * @param {Harness} harness
 */
async function turnOn({ loader }) {
  const entries = [...loader.entries()]
  for (const id of deferred) {
    await entries.find(entry => entry.options.id === id)?.update({ disabled: false })
    await loader.await()
  }
}
