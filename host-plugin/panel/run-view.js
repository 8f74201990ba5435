/** A run's record, cut down to what a row shows. */

/** @import { Landed, Request, RunRecord } from '../types.js' */
/** @import { Problem, Run } from './types.js' */
import { isFinal } from '../bridge/runs/store.js'
import { livingWorktree } from '../bridge/runs/worktrees.js'
import { clip } from '../bridge/text.js'
import { redact } from './redact.js'
import { labelOf } from './user-files.js'
import { workOf } from './worktrees.js'

const MAX_TEXT = 500
const MAX_NAMES = 10
const RECENT_LINES = 8

/**
 * @param {string} home
 * @param {RunRecord} record
 * @returns {Run}
 */
export function viewOf(home, record) {
  const { usage, changes, request, error, check } = record
  const { worktree, outcome, origin } = workOf(home, record)
  const leftOut = outcome === 'unmerged' ? notesOf({ remark: livingWorktree(home, record.cwd)?.leftOut }) : []
  /** @param {'added' | 'deleted'} kind */
  const lines = kind => changes?.files.reduce((sum, file) => sum + file[kind], 0) ?? 0
  return {
    id: record.run_id,
    sessionId: record.session_id,
    state: record.state,
    parked: record.parked ?? false,
    phase: record.phase,
    backend: record.backend,
    title: record.title ?? record.name ?? record.run_id,
    sender: record.sender,
    project: labelOf(origin ?? record.cwd),
    batch: record.batch_id,
    sentAt: record.sent_at,
    endedAt: record.ended_at,
    tokens: usage && usage.input_tokens + usage.output_tokens,
    recent: isFinal(record) ? [] : (record.waiting_on ?? record.recent ?? []).slice(-RECENT_LINES).map(excerpt),
    check: check && { passed: check.passed, attempts: check.attempts },
    changes: changes &&
      { count: changes.files_total ?? changes.files.length, added: lines('added'), deleted: lines('deleted') },
    worktree,
    outcome,
    request: request && { id: request.id, kind: request.kind, text: excerpt(requestText(request)) },
    error: error && excerpt(error.message),
    warnings: [...warningsOf(record), ...remarksOf(record), ...leftOut],
  }
}

/**
 * The same warnings as the command line gives, in `src/runs/describe.rs` and `changes.rs`.
 * @param {RunRecord} record
 */
function warningsOf({ denied = [], changes = { files: [] }, ...record }) {
  /** @param {(refusal: typeof denied[number]) => unknown} test */
  const calls = test => denied.filter(test).map(({ tool, command, question }) => command ?? question ?? tool)
  const { git = {}, ignored = [], ignored_deleted = [] } = changes
  /** @param {typeof git.head} moved */
  const move = moved => moved && [moved.from, moved.to].map(end => end?.replace(/^([\da-f]{8})\w{32,}$/, '$1') ?? '∅')
  return notesOf({
    denied: calls(({ sandbox, unattended }) => !sandbox && !unattended),
    unattended: calls(({ unattended }) => unattended),
    blocked: calls(({ sandbox }) => sandbox),
    partial: changes.partial && !changes.note,
    'partial-because': changes.partial && changes.note,
    shared: changes.shared_total ?? changes.shared_with?.length,
    large: changes.files.filter(({ large }) => large).map(({ path }) => path),
    ignored: ignored.filter(path => !ignored_deleted.includes(path)),
    'ignored-deleted': ignored_deleted,
    unseen: changes.unchecked,
    'git-branch': move(git.branch)?.join(' → '),
    'git-head': move(git.head)?.join(' → '),
    'git-stash': git.stash,
    'git-staged': git.staged,
    'git-branches': git.other_branches,
    'git-settings': git.settings,
    'cleared-check': record.cleared_check,
    jobs: record.jobs_left,
    interjections: record.human_interjections,
    edited: Boolean(record.edited_message),
    'reply-cut': record.reply_cut,
    remark: [record.fallback, !changes.partial && changes.note].filter(text => typeof text === 'string'),
  })
}

/**
 * What a merge had to say, be it the queue's or one that was asked for here.
 * @param {Landed} merge
 */
export function remarksOf({ deleted_untracked, needs_install, set_aside, ignored_files_in, unchecked_with }) {
  return notesOf({
    'deleted-untracked': deleted_untracked,
    'needs-install': needs_install,
    'set-aside': set_aside,
    'kept-in': ignored_files_in && labelOf(ignored_files_in),
    'unchecked-with': unchecked_with,
  })
}

/**
 * A note for each fact that holds. Its code has a `note.<code>` entry in the browser's dictionaries.
 * @param {Record<string, string[] | string | number | boolean | undefined>} facts
 * @returns {Problem[]}
 */
export function notesOf(facts) {
  return Object.entries(facts).flatMap(([code, fact]) => {
    const names = [fact || []].flat().map(name => excerpt(String(name)))
    const more = names.length > MAX_NAMES ? [`+${names.length - MAX_NAMES}`] : []
    return names.length > 0 ? [{ code, detail: { what: [...names.slice(0, MAX_NAMES), ...more].join(', ') } }] : []
  })
}

/** @param {Request} request */
function requestText(request) {
  if (request.kind === 'question') return request.questions.map(({ question }) => question).join('\n')
  return [request.command ?? request.tool, request.reason].filter(Boolean).join('\n')
}

/** @param {string} text */
function excerpt(text) {
  return clip(redact(text), MAX_TEXT)
}
