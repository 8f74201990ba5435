/** The Runs tab: each record cut down to what the page shows. */

/** @import { Request, RunRecord, Runs } from '../types.js' */
/** @import { Run, Tab } from './types.js' */
import { clip } from '../bridge/text.js'
import { redact } from './redact.js'
import { labelOf } from './user-files.js'

const MAX_FILES = 50
const MAX_TEXT = 2000

/**
 * @param {Runs} runs
 * @returns {Tab<'runs'>}
 */
export function runsTab(runs) {
  return {
    routes: {
      'runs/list': {
        fields: { limit: 'number' },
        async handle({ limit }) {
          const records = await runs.list(limit + 1)
          return { runs: records.slice(0, limit).map(view), more: records.length > limit }
        },
      },
      'runs/cancel': {
        fields: { id: 'string' },
        async handle({ id }) {
          await runs.cancel(id)
        },
      },
    },
    watch: report => runs.watch(record => report({ topic: 'runs', run: view(record) })),
  }
}

/**
 * @param {RunRecord} record
 * @returns {Run}
 */
function view(record) {
  const { usage, changes, request, error } = record
  return {
    id: record.run_id,
    sessionId: record.session_id,
    state: record.state,
    parked: record.parked ?? false,
    backend: record.backend,
    title: record.title,
    sender: record.sender,
    folder: labelOf(record.cwd),
    sentAt: record.sent_at,
    endedAt: record.ended_at,
    tokens: usage && usage.input_tokens + usage.output_tokens,
    changes: changes && { count: changes.files.length, files: changes.files.slice(0, MAX_FILES) },
    request: request && { kind: request.kind, text: excerpt(requestText(request)) },
    error: error && excerpt(error.message),
  }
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
