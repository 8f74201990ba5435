/**
 * Runs on disk: `runs/<id>.json` with the run's log and patch beside it, and in `days/` a line for each run in the
 * order of sending, so that neither listing nor pruning has to look at every record.
 */

/** @import { RunRecord } from '../../types.js' */
/** @import { Outcome } from './tracker.js' */
import { appendFileSync, existsSync, readFileSync, readdirSync, watch } from 'node:fs'
import { readdir, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { writeAtomic } from '../../files.js'
import { Refusal, messageOf, unknownRun } from '../errors.js'
import { readJson } from '../home.js'
import { liveCard, watchExits } from '../socket/cards.js'
import { toJson } from '../text.js'
import { hasWorktree } from './worktrees.js'

export const FORMAT = 1
export const RUN_ID = /^hrun-[a-z0-9-]{1,64}$/

/** @type {Outcome} */
export const INTERRUPTED = {
  state: 'interrupted',
  error: {
    code: 'interrupted',
    message:
      'Harness stopped before the run ended, and whatever it had done is still there; look at its changes and ' +
      'commands, then tell its session to go on, or send again',
  },
}

/** @type {Outcome} */
export const CANCELLED_IN_WINDOW = {
  state: 'cancelled',
  error: { code: 'cancelled_in_window', message: 'a person stopped it in the window; ask before sending it again' },
}

/** @type {(error: unknown) => Outcome} */
export const notDelivered = error => ({ state: 'failed', error: { code: 'not_delivered', message: messageOf(error) } })

/** @type {Outcome} */
export const SENDER_LEFT = {
  state: 'cancelled',
  error: { code: 'sender_left', message: 'the command that sent it was stopped' },
}

/** Clears the fields that a final run does not have. */
export const ONLY_UNFINISHED = { phase: undefined, parked: undefined, waiting_on: undefined, request: undefined }

/** How far back to look for the runs that a killed Harness has left unfinished. */
const RECENT_RUNS = 500
const DAY_MS = 24 * 3600 * 1000
const KEEP_MS = 30 * DAY_MS
/** Other folders that would grow for ever, with the days for which each keeps a file. */
const PASSING = { tickets: 1, keys: 30, tasks: 30, writers: 30, merges: 30, ignored: 7 }

const FINAL = ['completed', 'failed', 'cancelled', 'interrupted']
export const STATES = ['queued', 'running', 'waiting', 'needs_input', ...FINAL]

/** @param {{ state: string }} run */
export const isFinal = ({ state }) => FINAL.includes(state)

/** @param {number} time */
const dayOf = time => new Date(time).toISOString().slice(0, 10)

export class RunStore {
  /** @param {string} home */
  constructor(home) {
    this.home = home
  }

  /**
   * @param {string} runId
   * @param {'json' | 'log' | 'patch'} kind
   */
  path(runId, kind) {
    return join(this.home, 'runs', `${runId}.${kind}`)
  }

  /** @param {RunRecord} record */
  create(record) {
    // The line comes first, since a record that no line names is never pruned. Its newline ends any torn line.
    appendFileSync(join(this.home, 'days', dayOf(record.sent_at)), `\n${toJson([record.run_id, record.cwd])}`, {
      mode: 0o600,
    })
    this.save(record)
  }

  /** @param {RunRecord} record */
  save(record) {
    writeAtomic(this.path(record.run_id, 'json'), toJson(record))
  }

  /** @param {string} runId */
  has(runId) {
    return RUN_ID.test(runId) && existsSync(this.path(runId, 'json'))
  }

  /**
   * A stored run. One that its Harness left unfinished is `interrupted`.
   * @param {string} runId
   * @param {(hostId: string) => Promise<unknown>} isAlive
   * @returns {Promise<RunRecord>}
   */
  async read(runId, isAlive = hostId => liveCard(this.home, hostId)) {
    const seen = this.#load(runId)
    if (isFinal(seen) || (await isAlive(seen.host))) return seen
    // The Harness may have finished the run on its way out.
    const last = this.#load(runId)
    if (isFinal(last)) return last
    return { ...last, ...INTERRUPTED, ...ONLY_UNFINISHED }
  }

  /**
   * The newest runs. Those that cannot be read are left out.
   * @param {number} limit
   */
  async list(limit) {
    /** @type {Map<string, Promise<unknown>>} */
    const hosts = new Map()
    /** @param {string} id */
    const isAlive = id => {
      const card = hosts.get(id) ?? liveCard(this.home, id)
      hosts.set(id, card)
      return card
    }
    const runs = []
    for (const [runId] of this.newestFirst()) {
      if (runs.length >= limit) break
      const run = await this.read(runId, isAlive).catch(() => undefined)
      if (run) runs.push(run)
    }
    return runs
  }

  /** Each run's id, and the folder that it was sent to. */
  *newestFirst() {
    for (const day of this.#days().reverse()) yield* this.#sentOn(day).reverse()
  }

  /**
   * Reports each change of a run in any Harness, until the result is called.
   * @param {(run: RunRecord) => void} listener
   */
  watch(listener) {
    const watcher = watch(join(this.home, 'runs'), { persistent: false }, (_, name) => {
      // A record that is gone or unreadable has nothing to report.
      if (name?.endsWith('.json'))
        this.read(name.slice(0, -5))
          .then(listener)
          .catch(() => {})
    })
    watcher.on('error', () => watcher.close())
    const stopExits = watchExits(this.home, hostId => {
      const report = async () =>
        (await this.list(RECENT_RUNS)).filter(run => run.host === hostId && !run.ended_at).forEach(listener)
      report().catch(() => {})
    })
    return () => {
      watcher.close()
      stopExits()
    }
  }

  /** Removes final runs after 30 days, unless a worktree hangs on one, and whatever else nobody came back for. */
  async prune() {
    const before = Date.now() - KEEP_MS
    for (const day of this.#days().filter(day => day < dayOf(before))) {
      let kept = false
      for (const [runId] of this.#sentOn(day)) {
        const run = await this.read(runId).catch(() => undefined)
        const keep = run ? !isFinal(run) || run.active_at > before || hasWorktree(this.home, run) : this.has(runId)
        kept ||= keep
        if (keep) continue
        for (const kind of /** @type {const} */ (['patch', 'log', 'json']))
          await rm(this.path(runId, kind), { force: true })
      }
      if (!kept) await rm(join(this.home, 'days', day), { force: true })
    }
    for (const [kind, days] of Object.entries(PASSING)) {
      const folder = join(this.home, kind)
      for (const name of await readdir(folder).catch(() => [])) {
        const found = await stat(join(folder, name)).catch(() => undefined)
        const isOld = found && found.mtimeMs < Date.now() - days * DAY_MS
        if (isOld) await rm(join(folder, name), { recursive: true, force: true })
      }
    }
  }

  /**
   * @param {string} runId
   * @returns {RunRecord}
   */
  #load(runId) {
    if (!this.has(runId)) throw unknownRun(runId)
    const record = readJson(this.path(runId, 'json'))
    if (record?.format === FORMAT) return record
    throw new Refusal('bad_record', `${this.path(runId, 'json')} is damaged, or from a newer dsh-baton; try an upgrade`)
  }

  #days() {
    return readdirSync(join(this.home, 'days'))
      .filter(name => /^[\d-]+$/.test(name))
      .sort()
  }

  /**
   * @param {string} day
   * @returns {[runId: string, cwd: string][]}
   */
  #sentOn(day) {
    return readFileSync(join(this.home, 'days', day), 'utf8')
      .split('\n')
      .flatMap(line => {
        try {
          const entry = JSON.parse(line)
          return RUN_ID.test(entry[0]) ? [entry] : []
        } catch {
          return [] // A blank line, or one that a full disk tore.
        }
      })
  }
}
