/** Making new runs: their first records, and what each needs to track its changes. */

/** @import { RunRecord } from '../../types.js' */
/** @import { Sessions } from '../harness/sessions.js' */
/** @import { Agent, Harness, Selection } from '../harness/types.js' */
/** @import { SendOptions } from '../runs/options.js' */
/** @import { RunStore } from '../runs/store.js' */
import { randomBytes } from 'node:crypto'
import { Refusal, messageOf } from '../errors.js'
import { modelOf } from '../harness/models.js'
import { permissionOf } from '../harness/policies.js'
import { loadCompare } from '../harness/services.js'
import { folderOf } from '../harness/sessions.js'
import { Evidence } from '../runs/evidence.js'
import { Run } from '../runs/run.js'
import { FORMAT } from '../runs/store.js'
import { livingWorktree } from '../runs/worktrees.js'
import { clip } from '../text.js'

export const newRunId = () => `hrun-${randomBytes(10).toString('hex')}`

export class Recorder {
  #given

  /**
   * @param {{
   *   harness: Harness, home: string, hostId: string, isEngine: boolean, store: RunStore, sessions: Sessions,
   *   warn: (error: unknown) => void,
   * }} given
   */
  constructor(given) {
    this.#given = given
  }

  /**
   * @param {{ options: SendOptions, runId: string }} send
   * @param {string} cwd
   * @returns {RunRecord}
   */
  firstRecord({ options, runId }, cwd) {
    const { hostId, isEngine } = this.#given
    const now = Date.now()
    return {
      format: FORMAT,
      run_id: runId,
      session_id: '',
      state: 'queued',
      backend: isEngine ? 'headless' : 'host',
      host: hostId,
      cwd,
      title: options.title,
      sender: clip(options.sender?.trim() || 'another program', 60),
      sent_at: now,
      active_at: now,
    }
  }

  /**
   * What a record has of its run's session.
   * @param {{ model?: Selection, permission?: string }} switches What the send changes.
   * @param {Agent} agent
   */
  sessionFields({ model, permission }, agent) {
    const { harness, home, sessions } = this.#given
    const cwd = folderOf(harness, agent)
    const worktree = livingWorktree(home, cwd)
    return {
      session_id: agent.id,
      cwd,
      worktree_id: worktree?.id,
      origin: worktree?.origin,
      title: sessions.titleOf(agent),
      model: (model ?? modelOf(harness, agent)).model,
      permission: permission ?? permissionOf(harness, agent),
    }
  }

  /**
   * @param {SendOptions} options
   * @param {RunRecord} record
   */
  createRun({ attended, jobs_s = 1800 }, record) {
    const { home, isEngine, store, warn } = this.#given
    try {
      store.create(record)
    } catch (error) {
      throw new Refusal(
        'failed',
        `cannot record the run in ${home}, so nothing was sent: ${messageOf(error)}; make room there`,
      )
    }
    return new Run(record, { store, warn, attended: !isEngine || attended === true, jobsMs: jobs_s * 1000 })
  }

  /**
   * @param {Run} run
   * @param {SendOptions} options
   * @param {Agent} agent
   */
  evidenceOf({ record: { run_id: runId, cwd } }, { binary }, agent) {
    const { harness, home, store } = this.#given
    const patchFile = store.path(runId, 'patch')
    return new Evidence({
      home, runId, cwd, patchFile, binary,
      isReadOnly: () => permissionOf(harness, agent) === 'read-only',
      loadCompare: () => loadCompare(harness),
    })
  }

  /**
   * A worktree is merged by way of a run, so one that a person's follow-up has opened gets a run that stands for it.
   * @param {Agent} agent
   */
  recordTypedFollowUp(agent) {
    const send = { options: { message: '', sender: 'a person' }, runId: newRunId() }
    const inSession = this.sessionFields({}, agent)
    const record = { ...this.firstRecord(send, inSession.cwd), ...inSession }
    const reply = 'A follow-up typed in Harness started this worktree. The session has its answer.'
    this.#given.store.create({ ...record, state: 'completed', reply, ended_at: record.sent_at })
  }
}
