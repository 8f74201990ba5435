/** What a run may have besides its message. Each feature is a file here and a line in the list. */

/** @import { Feature } from './types.js' */
import { briefing } from './briefing.js'
import { attach } from './attach.js'
import { budget } from './budget.js'
import { cancelOnLeave } from './cancel-on-leave.js'
import { check } from './check.js'
import { deadline } from './deadline.js'
import { environment } from './environment.js'
import { homeCeiling } from './home-ceiling.js'
import { merge } from './merge.js'
import { switchModel } from './model.js'
import { noticeMove } from './moved.js'
import { askForReport } from './report.js'
import { requireSandbox } from './sandbox.js'
import { structuredOutput } from './schema.js'
import { firstTitle } from './title.js'
import { inWorktree } from './worktree.js'

/**
 * In the order in which their hooks are called. Among stages, one that mends the worker's answer comes before one that
 * judges it, and one that acts on the result comes last.
 * @type {Feature[]}
 */
export const FEATURES = [
  homeCeiling,
  inWorktree,
  firstTitle,
  switchModel,
  environment,
  deadline,
  cancelOnLeave,
  briefing,
  requireSandbox,
  attach,
  budget,
  structuredOutput,
  askForReport,
  check,
  merge,
  noticeMove,
]
