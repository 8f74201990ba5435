/** `send`: checks a message, finds or starts its session, and hands the message over as a new run. */

/** @import { Agent } from '../harness/types.js' */
/** @import { Bridge } from '../index.js' */
/** @import { Caller } from '../socket/connection.js' */
import { randomBytes } from 'node:crypto'
import { Refusal, closing, messageOf } from '../errors.js'
import { chooseModel, modelOf, selectModel } from '../harness/models.js'
import { checkPreset, choosePermission, permissionOf, setPermission } from '../harness/policies.js'
import { loadCompare } from '../harness/services.js'
import { workFolder } from '../home.js'
import { clip } from '../text.js'
import { Evidence } from './evidence.js'
import { FORMAT, RUN_ID } from './ledger.js'
import { Run } from './run.js'

const MAX_MESSAGE_BYTES = 4 * 1024 * 1024
const MAX_UNFINISHED = 256

/**
 * @typedef {object} Order
 * @property {string} message
 * @property {string} [session_id]
 * @property {string} [cwd]
 * @property {string} [workspace_id]
 * @property {string} [mode]
 * @property {string} [title]
 * @property {string} [model]
 * @property {string} [effort]
 * @property {string} [preset]
 * @property {string} [permission]
 * @property {number} [deadline_s]
 * @property {string} [run_id] The sender's choice, which makes a repeated send harmless.
 * @property {string} [sender]
 * @property {boolean} [attended] Whether somebody will see a request that an engine's run makes.
 * @property {boolean} [tether] Cancel the run if this connection closes first.
 * @property {string} [max_permission]
 * @property {number} [jobs_s]
 * @property {boolean} [account]
 * @property {string} [binary]
 * @property {boolean} [if_held] Refuse unless this Harness already has the session.
 */

/**
 * @param {Bridge} bridge
 * @param {Order} order
 * @param {Caller} caller
 */
export async function send(bridge, order, caller) {
  const { desk, ledger } = bridge
  const runId = order.run_id ?? `hrun-${randomBytes(10).toString('hex')}`
  check(order, runId)
  await desk.arriving.get(runId)?.catch(() => {})
  if (ledger.has(runId)) return desk.view(runId)
  if (new Set([...desk.unfinished.map(run => run.id), ...desk.arriving.keys()]).size >= MAX_UNFINISHED) {
    throw new Refusal(
      'too_many_runs',
      `this Harness has ${MAX_UNFINISHED} unfinished runs; wait for some, or cancel them`,
    )
  }

  const arrival = order.session_id ? continueSession(bridge, order, runId) : startSession(bridge, order, runId)
  desk.arriving.set(runId, arrival)
  const run = await arrival.finally(() => desk.arriving.delete(runId))

  /** @type {(code: string, message: string) => void} */
  const cancel = (code, message) => {
    if (!run.record.ended_at) desk.cancel({ run_id: runId }, { code, message }).catch(bridge.warn)
  }
  if (order.tether) caller.onLeave(() => cancel('sender_left', 'the command that sent it was stopped'))
  if (order.deadline_s !== undefined && !run.record.ended_at) {
    run.setTimer('deadline', order.deadline_s * 1000, () =>
      cancel('deadline', `it missed its deadline of ${order.deadline_s} s`),
    )
  }
  return run.view()
}

/**
 * @param {Order} order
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

/**
 * Every refusal comes before the session exists, so that none leaves a blank one behind.
 * @param {Bridge} bridge
 * @param {Order} order
 * @param {string} runId
 */
async function startSession(bridge, order, runId) {
  const { harness, sessions, workspaces } = bridge
  const cwd = workFolder(bridge.home, order.cwd ?? workspaces.find(order).path)
  const settings = await chooseSettings(bridge, order)
  await checkPreset(harness, order.preset)
  return sessions.withNew(cwd, order.preset, async agent => {
    // Or a crash could leave a record that names a session which was never stored.
    await harness.sessions.flush(agent.session)
    return deliver(bridge, agent, order, runId, settings)
  })
}

/**
 * @param {Bridge} bridge
 * @param {Order} order
 * @param {string} runId
 */
function continueSession(bridge, order, runId) {
  const sessionId = String(order.session_id)
  return bridge.sessions.withExisting(sessionId, order.if_held, async agent => {
    if (bridge.workspaces.isArchived(sessionId)) {
      throw new Refusal('archived', `${sessionId} is archived; restore it in Harness, or start a new session`)
    }
    workFolder(bridge.home, agent.session.header.cwd)
    await checkPreset(bridge.harness, order.preset, agent)
    return deliver(bridge, agent, order, runId, await chooseSettings(bridge, order, agent))
  })
}

/**
 * What has to change about the session's model and permission.
 * @param {Bridge} bridge
 * @param {Order} order
 * @param {Agent} [agent] None for a session that does not exist yet.
 */
async function chooseSettings({ harness, engine, desk }, order, agent) {
  const model = await chooseModel(harness, { ...order, account: engine ? order.account : undefined }, agent)
  const hasRuns = Boolean(agent && desk.lanes.get(agent.id)?.tracker.runs.size)
  return { model, permission: choosePermission(harness, order, agent, hasRuns) }
}

/**
 * @param {Bridge} bridge
 * @param {Agent} agent
 * @param {Order} order
 * @param {string} runId
 * @param {Awaited<ReturnType<typeof chooseSettings>>} settings
 */
async function deliver(bridge, agent, order, runId, { model, permission }) {
  const { harness, home, ledger, desk, sessions } = bridge
  if (!bridge.open) throw closing()
  const { cwd } = agent.session.header
  const sender = clip(order.sender?.trim() || 'another program', 60)
  const now = Date.now()
  const run = new Run(
    ledger,
    {
      format: FORMAT,
      run_id: runId,
      session_id: agent.id,
      state: 'queued',
      backend: bridge.engine ? 'headless' : 'host',
      host: bridge.id,
      cwd,
      title: sessions.titleOf(agent),
      sender,
      model: (model ?? modelOf(harness, agent)).model,
      permission: permission ?? permissionOf(harness, agent),
      sent_at: now,
      active_at: now,
    },
    {
      evidence: new Evidence({
        home,
        runId,
        cwd,
        patchFile: ledger.path(runId, 'patch'),
        binary: order.binary,
        loadCompare: () => loadCompare(harness),
      }),
      attended: !bridge.engine || order.attended === true,
      jobsMs: (order.jobs_s ?? 1800) * 1000,
      // Not before, or the turn that is running now would change its model halfway.
      onStart() {
        if (model) selectModel(harness, agent, model)
        run.record.model = modelOf(harness, agent).model
      },
    },
  )
  try {
    ledger.create(run.record)
  } catch (error) {
    throw new Refusal(
      'failed',
      `cannot record the run in ${home}, so nothing was sent: ${messageOf(error)}; make room there`,
    )
  }

  const lane = desk.add(agent, run)
  try {
    if (permission) setPermission(harness, agent, permission)
    if (order.title?.trim()) sessions.setTitle(agent, order.title)
    const content = [{ type: 'text', text: order.message }]
    // Only a message of kind `user` gets a title, may use skills by name and may set goals.
    const message = { id: runId, role: 'user', content, source: { kind: 'user', rpcId: runId, baton: { sender } } }
    if (order.mode === 'steer') agent.steer(message)
    else agent.followup(message)
  } catch (error) {
    lane.end(run, { state: 'failed', error: { code: 'not_delivered', message: messageOf(error) } })
    lane.tracker.idle = agent.status === 'idle'
  }
  lane.review()
  // The run is under way whether or not this succeeds, and a Harness that cannot write will fail its turn.
  await harness.sessions.flush(agent.session).catch(bridge.warn)
  return run
}
