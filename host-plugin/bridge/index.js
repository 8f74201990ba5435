/**
 * Puts the bridge together. It hangs on Harness's root rather than on the plugin, because agents outlive a reload of
 * the plugin, and so must the tracking of their runs.
 */

/** @import { Runs } from '../types.js' */
/** @import { Launch } from './engine.js' */
/** @import { Context, Harness } from './harness/types.js' */
import { randomBytes } from 'node:crypto'
import { Engine } from './engine.js'
import { messageOf } from './errors.js'
import { dshHomeOf, log, whenReady, whileLoaded } from './harness/app.js'
import { adjustForFolder } from './harness/caches.js'
import { applyEnvironments } from './harness/environments.js'
import { catchUpAfterConflicts } from './harness/catch-up.js'
import { guardGit } from './harness/git-guard.js'
import { History } from './harness/history.js'
import { listenToHarness } from './harness/listen.js'
import { reach } from './harness/services.js'
import { Sessions } from './harness/sessions.js'
import { Sidebar } from './harness/sidebar.js'
import { Workspaces } from './harness/workspaces.js'
import { gateWorktrees } from './harness/worktree-gate.js'
import { openHome } from './home.js'
import { Lifetime } from './lifetime.js'
import { MANIFEST } from './manifest.js'
import { sendBatch } from './methods/batch.js'
import { Control } from './methods/control.js'
import { methodTable } from './methods/index.js'
import { Recorder } from './methods/recorder.js'
import { Sender } from './methods/send.js'
import { ActiveRuns } from './runs/active.js'
import { Lookout } from './runs/lookout.js'
import { RunStore, CANCELLED_IN_WINDOW } from './runs/store.js'
import { Worktrees } from './runs/worktrees.js'
import { PROTOCOL } from './socket/cards.js'
import { dispatcher, summarize } from './socket/dispatch.js'
import { SocketServer } from './socket/server.js'

const FIRST_PRUNE_MS = 3000
const PRUNE_EVERY_MS = 24 * 3600 * 1000

/** @typedef {{ lifetime: Lifetime, home: string, runs: Runs, binary: () => string }} Bridge */

/** @type {Bridge | undefined} */
let current

/**
 * Opens the bridge, or takes over the one that an earlier load left at work, for as long as `ctx` lives.
 * @param {Context} ctx
 * @param {Launch} [launch]
 * @returns {{ home: string, runs: Runs, binary: () => string }} What the page needs.
 */
export function attach(ctx, launch) {
  if (!current || current.lifetime.closed) current = openBridge(reach(ctx), launch)
  const { lifetime, ...shared } = current
  whileLoaded(ctx, () => lifetime.hold())
  return shared
}

/**
 * @param {Harness} harness
 * @param {Launch} [launch]
 * @returns {Bridge}
 */
function openBridge(harness, launch) {
  /** @param {unknown} error */
  const warn = error => log(harness.root, 'warn', messageOf(error))
  const hostId = launch?.id ?? randomBytes(5).toString('hex')
  const isEngine = Boolean(launch)
  const home = openHome()
  const dshHome = dshHomeOf(harness)

  const engine = launch && new Engine(launch, harness, () => lifetime.close())
  const store = new RunStore(home)
  /** @type {ActiveRuns} */
  const active = new ActiveRuns(store, {
    changed: () => lifetime.reconsider(),
    sessionDone: sessionId => sessions.releaseIfUnused(sessionId),
  })
  /** @type {Lifetime} */
  const lifetime = new Lifetime({ harness, active, engine, shutDown: () => shutDown().catch(warn) })
  const sidebar = new Sidebar({ harness, home, dshHome, lifetime, warn })
  const sessions = new Sessions({ harness, isEngine, active, sidebar, lifetime, warn })
  const workspaces = new Workspaces({ harness, home, dshHome, isEngine })
  const worktrees = new Worktrees(home)
  const history = new History({ harness, home, dshHome, active, sessions, workspaces })
  const control = new Control({ harness, home, hostId, active, sessions, lifetime })
  const recorder = new Recorder({ harness, home, hostId, isEngine, store, sessions, warn })
  const sender = new Sender({
    harness, home, isEngine, store, active, sessions, workspaces, worktrees, control, recorder, lifetime, warn,
  })
  const lookout = new Lookout({ home, hostId, active })
  const methods = methodTable({
    harness, home, isEngine, store, lookout, sessions, workspaces, history, control, sender, lifetime,
    sendBatch: sendBatch.bind(null, { store, active, worktrees, sender, control, lifetime, warn }),
  })
  const server = new SocketServer({ home, dispatch: dispatcher(methods, home, lifetime), warn })
  const stops = [
    listenToHarness(harness, { active, isEngine, warn }),
    gateWorktrees(harness, { worktrees, active, openedByPerson: agent => recorder.recordTypedFollowUp(agent) }),
    catchUpAfterConflicts(harness, { home, worktrees, warn }),
  ]
  guardGit(harness, home)
  const stopEnvironments = applyEnvironments(harness, home, [adjustForFolder(worktrees)])

  async function start() {
    engine?.checkFitness()
    await server.open({
      id: hostId, kind: engine ? 'engine' : 'window', pid: process.pid, version: MANIFEST.version, protocol: PROTOCOL,
      dsh_home: dshHome, key: launch?.key, methods: summarize(methods),
    })
    if (lifetime.closed) return
    if (engine) engine.announce()
    else stops.push(sidebar.tend())
    stops.push(pruneDaily(store, warn))
  }

  /** The card stays until every run has ended as `interrupted`, so that no reader gets there first. */
  async function shutDown() {
    for (const stop of stops) stop()
    await active.interruptAll()
    stopEnvironments()
    server.close()
  }

  // Harness runs this before it discards the queues, which would otherwise look like a person deleting them.
  whileLoaded(harness.root, () => () => lifetime.close())
  stops.push(whenReady(harness, () => start().catch(error => (engine ? engine.exit(error) : warn(error)))))
  return {
    lifetime,
    home,
    binary: () => worktrees.binary,
    runs: {
      list: limit => store.list(limit),
      watch: listener => store.watch(listener),
      read: runId => active.view(runId),
      cancel: runId => control.cancel({ run_id: runId }, CANCELLED_IN_WINDOW),
      answer: params => control.answer(params),
    },
  }
}

/**
 * Prunes until the result is called.
 * @param {RunStore} store
 * @param {(error: unknown) => void} warn
 */
function pruneDaily(store, warn) {
  const prune = () => {
    store.prune().catch(warn)
    timer = setTimeout(prune, PRUNE_EVERY_MS).unref()
  }
  let timer = setTimeout(prune, FIRST_PRUNE_MS).unref()
  return () => clearTimeout(timer)
}
