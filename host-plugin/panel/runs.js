/** The Runs view: every run, one run in full, and what a person can do about it. */

/** @import { Runs } from '../types.js' */
/** @import { Command } from './binary.js' */
/** @import { Context } from './harness.js' */
/** @import { Deed, Result, Tab } from './types.js' */
import { RUN_ID } from '../bridge/runs/store.js'
import { clip } from '../bridge/text.js'
import { messageOfRun } from './harness.js'
import { diffOf, splitPatch, summaryOf } from './patch.js'
import { Refusal } from './refusal.js'
import { notesOf, remarksOf, viewOf } from './run-view.js'
import { watchLive } from './runs-live.js'

const MAX_TEXT = 100_000
const MAX_CONFLICTS = 20
/** How long a patch is kept for the files that are yet to be opened. */
const PATCH_MS = 10 * 60_000

/** @type {Record<Deed, string[]>} */
const COMMANDS = {
  merge: ['merge'],
  'force-merge': ['merge', '--force'],
  resolve: ['merge', '--resolve', '--no-wait'],
  discard: ['merge', '--discard'],
  undo: ['undo'],
  'force-undo': ['undo', '--force'],
}

/**
 * @param {Context} ctx
 * @param {{ home: string, runs: Runs, command: Command }} given
 * @returns {Tab<'runs'>}
 */
export function runsTab(ctx, { home, runs, command }) {
  /** @type {{ id: string, files: Map<string, string>, timer: NodeJS.Timeout } | undefined} */
  let kept
  /** @param {string} id */
  async function loadPatch(id) {
    const files = splitPatch((await command(['diff', ...checked([id])])).patch)
    clearTimeout(kept?.timer)
    kept = { id, files, timer: setTimeout(() => kept = undefined, PATCH_MS).unref() }
    return files
  }

  /** What needs somebody, however old. Only the program reads every record, so that Harness is not held up. */
  async function openRuns() {
    try {
      /** @type {{ runs: { run_id: string }[] }} */
      const open = await command(['runs', '--open'])
      return await Promise.all(open.runs.map(run => runs.read(run.run_id)))
    } catch {
      // Without the program the newest runs are still listed, and whatever needs it says so.
      return []
    }
  }

  return {
    routes: {
      'runs/list': {
        fields: { limit: 'number' },
        async handle({ limit }) {
          const records = await runs.list(limit + 1)
          const more = records.length > limit
          const shown = [...records.slice(0, limit), ...more ? await openRuns() : []]
          return { runs: shown.map(record => viewOf(home, record)), more }
        },
      },
      'runs/read': {
        fields: { id: 'string' },
        async handle({ id }) {
          const record = await runs.read(id)
          const { output, check, commands = [], request, model, permission } = record
          const reply = output === undefined ? record.reply : JSON.stringify(output, null, 2)
          // A task of a batch has no session before its turn, and a person may have deleted one.
          const message = await messageOfRun(ctx, record).catch(() => undefined)
          const [shownMessage, shownReply] = [message, reply].map(text => text && clip(text, MAX_TEXT))
          return { message: shownMessage, reply: shownReply, check, commands, request, model, permission }
        },
      },
      'runs/files': {
        fields: { id: 'string' },
        handle: async ({ id }) => ({ files: [...await loadPatch(id)].map(([path, text]) => summaryOf(path, text)) }),
      },
      'runs/file': {
        fields: { id: 'string', path: 'string' },
        async handle({ id, path }) {
          const text = (kept?.id === id ? kept.files : await loadPatch(id)).get(path)
          if (text === undefined) throw new Refusal('gone', { name: path })
          return diffOf(text)
        },
      },
      'runs/act': {
        fields: { ids: 'strings', deed: 'string' },
        async handle({ ids, deed }) {
          if (!Object.hasOwn(COMMANDS, deed)) throw new Refusal('bad-request', { field: 'deed' })
          const answer = await command([...COMMANDS[deed], ...checked(ids)])
          return { results: (answer.runs ?? [answer]).map(resultOf) }
        },
      },
      'runs/send': {
        fields: { id: 'string', message: 'string' },
        maxBytes: 4 * 1024 * 1024,
        async handle({ id, message }) {
          const words = ['send', '--session', (await runs.read(id)).session_id, '--attended', '-']
          return { run: viewOf(home, await runs.read((await command(words, message)).run_id)) }
        },
      },
      'runs/answer': {
        fields: { id: 'string', requestId: 'string', approve: 'boolean?', answers: 'strings?' },
        async handle({ id, requestId, approve, answers }) {
          await runs.answer({ run_id: id, request_id: requestId, approve, answers })
        },
      },
      'runs/cancel': {
        fields: { id: 'string' },
        async handle({ id }) {
          await runs.cancel(id)
        },
      },
    },
    watch(report, { live }) {
      /** @type {Parameters<Runs['watch']>[0]} */
      const listener = record => report({ topic: 'runs', run: viewOf(home, record) })
      return live ? watchLive(home, runs, listener) : runs.watch(listener)
    },
  }
}

/**
 * Ids that cannot be taken for options.
 * @param {string[]} ids
 */
function checked(ids) {
  if (ids.length === 0 || !ids.every(id => RUN_ID.test(id))) throw new Refusal('bad-request', { field: 'id' })
  return ids
}

/**
 * @param {Record<string, any>} answer What `merge` or `undo` says of one run.
 * @returns {Result}
 */
function resultOf(answer) {
  const { run_id, error, conflicts = [], merged, checked, files, unchecked_with, not_restored, note, warnings } = answer
  const notes = notesOf({
    'not-restored': not_restored,
    unchecked: merged && !checked && !unchecked_with?.length && files?.length > 0,
    remark: [note ?? [], warnings ?? []].flat(),
  })
  return { id: run_id, notes: [...notes, ...remarksOf(answer)], error, conflicts: conflicts.slice(0, MAX_CONFLICTS) }
}
