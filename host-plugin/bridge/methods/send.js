/** `send`: checks a message, finds or starts its session, and hands the message over as a new run. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Join } from '../features/types.js' */
/** @import { Sessions } from '../harness/sessions.js' */
/** @import { Agent, Harness, Selection } from '../harness/types.js' */
/** @import { Workspaces } from '../harness/workspaces.js' */
/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { SendOptions } from '../runs/options.js' */
/** @import { Run } from '../runs/run.js' */
/** @import { RunStore } from '../runs/store.js' */
/** @import { Outcome } from '../runs/tracker.js' */
/** @import { Worktrees } from '../runs/worktrees.js' */
/** @import { Caller } from '../socket/connection.js' */
/** @import { Control } from './control.js' */
/** @import { Recorder } from './recorder.js' */
import { existsSync } from 'node:fs'
import { Refusal, closing } from '../errors.js'
import { FEATURES } from '../features/index.js'
import { chooseModel } from '../harness/models.js'
import { checkPreset, choosePermission, setPermission } from '../harness/policies.js'
import { folderOf } from '../harness/sessions.js'
import { workerOf } from '../harness/worker.js'
import { workFolder } from '../home.js'
import { RUN_ID } from '../runs/store.js'
import { livingWorktree, originOf } from '../runs/worktrees.js'
import { newRunId } from './recorder.js'

const MAX_MESSAGE_BYTES = 4 * 1024 * 1024
const MAX_UNFINISHED = 256

/**
 * @typedef {object} Incoming
 * @property {SendOptions} options
 * @property {string} runId
 * @property {Caller} caller
 * @property {Run} [recorded] Its run, if that was recorded earlier to await its turn.
 */

/**
 * @typedef {object} Deferred A send that has been checked, and whose session starts later.
 * @property {string} runId
 * @property {(fields: Partial<RunRecord>) => Run} record
 * @property {(run: Run) => Promise<unknown>} start In the folder that the run names by then.
 */

/** @typedef {{ model?: Selection, permission?: string, joins: Join[] }} Plan What a send changes and brings along. */

export class Sender {
  /** Sends that have been accepted and have no run yet, by run id. @type {Map<string, Promise<Run>>} */
  #arriving = new Map()
  #given

  /**
   * @param {{
   *   harness: Harness, home: string, isEngine: boolean, store: RunStore, active: ActiveRuns,
   *   sessions: Sessions, workspaces: Workspaces, worktrees: Worktrees, control: Control, recorder: Recorder,
   *   lifetime: { open: boolean, closed: unknown }, warn: (error: unknown) => void,
   * }} given
   */
  constructor(given) {
    this.#given = given
  }

  /**
   * @param {SendOptions} options
   * @param {Caller} caller
   */
  async send(options, caller) {
    const { active, store, worktrees } = this.#given
    const runId = options.run_id ?? newRunId()
    check(options, runId)
    worktrees.useBinary(options.binary)
    // Of several that repeat a send which then fails, only one takes its place.
    while (this.#arriving.has(runId)) await this.#arriving.get(runId)?.catch(() => {})
    if (store.has(runId)) return active.view(runId)
    const unfinished = new Set([...active.unfinished.map(run => run.id), ...this.#arriving.keys()])
    if (unfinished.size - active.waiting >= MAX_UNFINISHED) {
      throw new Refusal(
        'too_many_runs',
        `this Harness has ${MAX_UNFINISHED} unfinished runs; wait for some, or cancel them`,
      )
    }
    const incoming = { options, runId, caller }
    const arrival = options.session_id ? this.#continueSession(incoming) : this.#startSession(incoming)
    this.#arriving.set(runId, arrival)
    const run = await arrival.finally(() => this.#arriving.delete(runId))
    return run.view()
  }

  /**
   * Refuses what a send of a new session would, and leaves the rest for later.
   * @param {SendOptions} options
   * @param {Caller} caller
   * @returns {Promise<Deferred>}
   */
  async defer(options, caller) {
    const { home, worktrees, recorder } = this.#given
    const incoming = { options, runId: options.run_id ?? newRunId(), caller }
    check(options, incoming.runId)
    worktrees.useBinary(options.binary)
    const cwd = workFolder(home, options.cwd ?? '')
    await this.#plan(incoming, cwd)
    return {
      runId: incoming.runId,
      record: fields => recorder.createRun(options, { ...recorder.firstRecord(incoming, cwd), ...fields }),
      start: run => this.#startSession({ ...incoming, options: { ...options, cwd: run.record.cwd }, recorded: run }),
    }
  }

  /**
   * Every refusal comes before the session exists, so that none leaves a blank one behind.
   * @param {Incoming} incoming
   */
  async #startSession(incoming) {
    const { home, sessions, workspaces } = this.#given
    const { options } = incoming
    const cwd = workFolder(home, options.cwd ?? workspaces.find(options).path)
    const plan = await this.#plan(incoming, cwd)
    return sessions.withNew(cwd, options.preset, async agent => {
      // Or a crash could leave a record that names a session which was never stored.
      await sessions.flush(agent)
      return this.#accept(incoming, plan, agent)
    })
  }

  /** @param {Incoming} incoming */
  #continueSession(incoming) {
    const { harness, home, sessions, workspaces, worktrees } = this.#given
    const sessionId = String(incoming.options.session_id)
    return sessions.withExisting(sessionId, incoming.options.if_held, async agent => {
      if (workspaces.isArchived(sessionId)) {
        throw new Refusal('archived', `${sessionId} is archived; restore it in Harness, or start a new session`)
      }
      const cwd = folderOf(harness, agent)
      if (!originOf(home, cwd)) workFolder(home, cwd)
      if (livingWorktree(home, cwd) && !existsSync(cwd)) {
        const message = `${cwd} has been deleted; discard its worktree, then send again for a fresh one`
        throw new Refusal('bad_folder', message)
      }
      const plan = await this.#plan(incoming, cwd, agent)
      await worktrees.open(cwd)
      return this.#accept(incoming, plan, agent)
    })
  }

  /**
   * Refuses what cannot be done, and changes nothing.
   * @param {Incoming} incoming
   * @param {string} cwd
   * @param {Agent} [agent] None for a session that does not exist yet.
   * @returns {Promise<Plan>}
   */
  async #plan(incoming, cwd, agent) {
    const { harness, home, isEngine, store, active, worktrees, control, warn } = this.#given
    const { options, runId } = incoming
    await checkPreset(harness, options.preset, agent)
    const model = await chooseModel(harness, { ...options, account: isEngine ? options.account : undefined }, agent)
    const hasRuns = Boolean(options.session_id && active.session(options.session_id)?.runs.length)
    const permission = choosePermission(harness, options, agent, hasRuns)
    /** @param {Outcome} outcome */
    const stop = outcome => {
      if (active.run(runId)) control.cancel({ run_id: runId }, outcome).catch(warn)
    }
    const send = { ...incoming, cwd, agent, model, harness, home, store, active, worktrees, isEngine, warn, stop }
    const joins = []
    for (const feature of FEATURES) {
      const join = await feature(send)
      if (join) joins.push(join)
    }
    return { model, permission, joins }
  }

  /**
   * @param {Incoming} incoming
   * @param {Plan} plan
   * @param {Agent} agent
   */
  async #accept(incoming, plan, agent) {
    const { harness, active, sessions, recorder, lifetime, warn } = this.#given
    const { options, runId, recorded } = incoming
    // A task that awaited its turn is no new work, so it goes on after the plugin has been unloaded.
    if (recorded ? lifetime.closed : !lifetime.open) throw closing()
    const inSession = recorder.sessionFields(plan, agent)
    if (recorded) {
      recorded.note({ ...inSession, title: inSession.title ?? recorded.record.title })
      recorded.save()
    }
    const run =
      recorded ?? recorder.createRun(options, { ...recorder.firstRecord(incoming, inSession.cwd), ...inSession })
    run.evidence = recorder.evidenceOf(run, options, agent)
    active.add(workerOf(harness, agent), run, () => {
      if (plan.permission) setPermission(harness, agent, plan.permission)
      if (options.title?.trim()) sessions.setTitle(agent, options.title)
      for (const join of plan.joins) run.use(join(run, agent) ?? {})
      const { message: text, mode } = options
      return { id: runId, runId, sender: run.record.sender, text, content: run.content, steer: mode === 'steer' }
    })
    // The run is under way whether or not this succeeds, and a Harness that cannot write will fail its turn.
    await sessions.flush(agent).catch(warn)
    return run
  }
}

/**
 * @param {SendOptions} options
 * @param {string} runId
 */
function check({ message, session_id, cwd, workspace_id, mode = 'followup' }, runId) {
  if (!message.trim()) throw new Refusal('usage', 'the message is blank; say what Harness should do')
  if (Buffer.byteLength(message) > MAX_MESSAGE_BYTES) {
    throw new Refusal(
      'too_large',
      'the message is larger than 4 MiB; put it in a file, and name the file in the message',
    )
  }
  if ([session_id, cwd, workspace_id].filter(Boolean).length !== 1) {
    throw new Refusal('usage', 'give exactly one of session_id, cwd and workspace_id')
  }
  if (mode !== 'followup' && mode !== 'steer')
    throw new Refusal('usage', `there is no mode ${mode}; use followup or steer`)
  if (!RUN_ID.test(runId)) throw new Refusal('usage', 'give run_id as hrun- and up to 64 small letters and digits')
}
