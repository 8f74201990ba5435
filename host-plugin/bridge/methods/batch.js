/** `send_batch`: checks every task, records each as a run, and starts them as their turns come. */

/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { Start } from '../runs/batch.js' */
/** @import { Environment, SendOptions } from '../runs/options.js' */
/** @import { Run } from '../runs/run.js' */
/** @import { RunStore } from '../runs/store.js' */
/** @import { Worktrees } from '../runs/worktrees.js' */
/** @import { Caller } from '../socket/connection.js' */
/** @import { ParamsOf } from '../socket/params.js' */
/** @import { Control } from './control.js' */
/** @import { Sender } from './send.js' */
import { onBehalfOf } from '../binary.js'
import { Refusal, closing } from '../errors.js'
import { SEND_OPTIONS } from '../runs/options.js'
import { SENDER_LEFT, notDelivered } from '../runs/store.js'
import { checkParams } from '../socket/params.js'

/** Each is held in memory, with its message. */
const MAX_WAITING = 2048

/** @typedef {{ name: string, place: string, source: number | null, send: object }} Task */

/**
 * @typedef {object} BatchParams
 * @property {string} batch_id
 * @property {Task[]} tasks
 * @property {object[]} sources The checkouts that worktrees are made from, in the binary's own form.
 * @property {number} max_parallel
 * @property {boolean} [tether] Cancel the batch if this connection closes first.
 * @property {Environment} [environment]
 */

/** @type {ParamsOf<BatchParams>} */
export const BATCH_PARAMS = {
  batch_id: 'string!',
  tasks: 'array!',
  sources: 'array!',
  max_parallel: 'number!',
  tether: 'boolean',
  environment: 'object',
}

/**
 * @typedef {object} Given
 * @property {RunStore} store
 * @property {ActiveRuns} active
 * @property {Worktrees} worktrees
 * @property {Sender} sender
 * @property {Control} control
 * @property {{ open: boolean, closed: unknown }} lifetime
 * @property {(error: unknown) => void} warn
 */

/**
 * @param {Given} given
 * @param {BatchParams} params
 * @param {Caller} caller
 */
export async function sendBatch(given, params, caller) {
  const { store, active, worktrees, control, lifetime, warn } = given
  const { batch_id, sources, max_parallel } = params
  if (!Number.isInteger(max_parallel) || max_parallel < 1) {
    throw new Refusal('usage', 'give max_parallel as a whole number of 1 or more')
  }
  if (active.waiting + params.tasks.length > MAX_WAITING) {
    throw new Refusal('too_many_runs', `a Harness holds ${MAX_WAITING} tasks that await their turn; wait for a batch`)
  }
  const checked = []
  for (const task of params.tasks) checked.push({ ...task, ...(await check(given, task, params, caller)) })
  if (!lifetime.open) throw closing()

  /** @type {Map<Run, Start>} */
  const tasks = new Map()
  try {
    // A send that is repeated after a lost connection may find some of its runs recorded.
    for (const { name, source, options, deferred } of checked.filter(({ deferred }) => !store.has(deferred.runId))) {
      const run = deferred.record({ batch_id, name })
      tasks.set(run, async () => {
        try {
          if (source !== null) await giveWorktree(worktrees, run, sources[source], options)
          await deferred.start(run)
        } catch (error) {
          // Services that are being torn down fail in all sorts of ways, none of them the task's fault.
          throw lifetime.closed ? closing() : error
        }
      })
    }
  } catch (error) {
    await Promise.all([...tasks.keys()].map(run => run.end(notDelivered(error))))
    throw error
  }
  if (tasks.size) active.addBatch(batch_id, tasks, max_parallel)
  if (params.tether) caller.onLeave(() => control.cancelBatch(batch_id, SENDER_LEFT).catch(warn))
  return {}
}

/**
 * @param {Given} given
 * @param {Task} task
 * @param {BatchParams} params
 * @param {Caller} caller
 */
async function check({ sender }, { place, send }, { environment }, caller) {
  const unknown = Object.keys(send).find(name => !Object.hasOwn(SEND_OPTIONS, name))
  if (unknown) {
    const cure = 'run `dsh-baton setup`, then restart Harness'
    throw new Refusal('unsupported', `the plugin in this Harness lacks the option ${unknown}; ${cure}`)
  }
  try {
    const options = /** @type {SendOptions} */ (checkParams('send', SEND_OPTIONS, { ...send, environment }))
    return { options, deferred: await sender.defer(options, caller) }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    throw new Refusal(error.code, `${place}: ${error.message}. Nothing was started`)
  }
}

/**
 * A task that will merge starts from the checkout as it is now, since it would have to catch up with that anyway.
 * @param {Worktrees} worktrees
 * @param {Run} run
 * @param {object} source
 * @param {SendOptions} options
 */
async function giveWorktree(worktrees, run, source, { merge, environment }) {
  const { id, cwd, origin } = await worktrees.create({ source, asNow: merge }, onBehalfOf(environment))
  run.note({ cwd, origin, worktree_id: id })
  run.save()
  // The files come while the model starts. The run's first tool waits for them, and meets any failure.
  worktrees.ready(cwd).catch(() => {})
}
