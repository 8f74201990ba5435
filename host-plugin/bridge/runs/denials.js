/** What a run was not allowed to do: approvals and questions that were refused, and what the sandbox blocked. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Run } from './run.js' */
import { clip } from '../text.js'

const MAX_CHARS = 1000
const MAX_BLOCKED = 10

/**
 * @param {Run} run
 * @param {NonNullable<RunRecord['denied']>[number]} denial Its command or question may be of any length.
 */
export function noteDenied(run, denial) {
  const clipped = { ...denial }
  if (denial.command) clipped.command = clip(denial.command, MAX_CHARS)
  if (denial.question) clipped.question = clip(denial.question, MAX_CHARS)
  run.note({ denied: [...(run.record.denied ?? []), clipped] })
}

/**
 * Notes something that the sandbox has blocked.
 * @param {Run} run
 * @param {string} tool
 * @param {string} text
 */
export function noteBlocked(run, tool, text) {
  const command = clip(text, MAX_CHARS)
  const known = run.record.denied?.filter(({ sandbox }) => sandbox) ?? []
  if (run.record.ended_at || known.length >= MAX_BLOCKED || known.some(each => each.command === command)) return
  noteDenied(run, { tool, command, sandbox: true })
}

/**
 * Forgets that the sandbox blocked something, now that an approval has decided on it.
 * @param {Run} run
 * @param {string} text
 */
export function forgetBlocked(run, text) {
  const command = clip(text, MAX_CHARS)
  const denied = run.record.denied?.filter(each => !each.sandbox || each.command !== command)
  run.note({ denied: denied?.length ? denied : undefined })
}
