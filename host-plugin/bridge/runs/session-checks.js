/** The check that stays with a session, in `checks/<session id>.json`. Harness's own log takes no events of ours. */

import { existsSync, mkdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { writeAtomic } from '../../files.js'
import { Refusal } from '../errors.js'
import { readJson } from '../home.js'
import { toJson } from '../text.js'
import { FORMAT } from './store.js'

export const DEFAULT_ATTEMPTS = 3

/** @typedef {{ command: string, attempts: number }} SessionCheck */

/** @type {(home: string, sessionId: string) => string} */
const pathOf = (home, sessionId) => join(home, 'checks', `${encodeURIComponent(sessionId)}.json`)

/**
 * @param {string} home
 * @param {string} sessionId
 * @returns {SessionCheck | undefined}
 */
export function loadCheck(home, sessionId) {
  const path = pathOf(home, sessionId)
  if (!existsSync(path)) return undefined
  const stored = readJson(path)
  if (stored?.format === FORMAT && typeof stored.command === 'string') return stored
  throw new Refusal('bad_record', `${path} is damaged, or from a newer dsh-baton; give the session's check again`)
}

/**
 * @param {string} home
 * @param {string} sessionId
 * @param {SessionCheck | undefined} check None clears it.
 */
export function saveCheck(home, sessionId, check) {
  const path = pathOf(home, sessionId)
  if (!check) return rmSync(path, { force: true })
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  writeAtomic(path, toJson({ format: FORMAT, ...check }))
}
