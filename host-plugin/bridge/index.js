/**
 * The bridge's lifetime. It hangs on Harness's root rather than on the plugin, because agents outlive a reload of the
 * plugin, and so must the tracking of their runs. Once the plugin is unloaded it takes no new work, and it closes when its
 * last run has ended, unless the plugin has come back by then.
 */

/** @import { Server, Socket } from 'node:net' */
/** @import { Runs } from '../types.js' */
/** @import { Launch } from './engine.js' */
/** @import { Context } from './harness/types.js' */
/** @import { Caller } from './socket/connection.js' */
import { randomBytes } from 'node:crypto'
import { realpathSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { Engine } from './engine.js'
import { Refusal, messageOf } from './errors.js'
import { listenToHarness } from './harness/events.js'
import { chooseProvider } from './harness/models.js'
import { probeSandbox } from './harness/policies.js'
import { missingServices, reach } from './harness/services.js'
import { Sessions } from './harness/sessions.js'
import { tendSidebar } from './harness/sidebar.js'
import { Workspaces } from './harness/workspaces.js'
import { openHome, readJson } from './home.js'
import { Desk } from './runs/desk.js'
import { Ledger } from './runs/ledger.js'
import { PROTOCOL, isClaimed, publish } from './socket/cards.js'
import { serve } from './socket/connection.js'
import { USES_PIPES, isAddress, listen, ownSocketPath, windowSocketPath } from './socket/listen.js'
import { dispatch } from './socket/methods.js'

/** @type {{ name: string, version: string }} */
const MANIFEST = readJson(fileURLToPath(new URL('../package.json', import.meta.url)))

const FIRST_PRUNE_MS = 3000
const PRUNE_EVERY_MS = 24 * 3600 * 1000

/** @type {Bridge | undefined} */
let current

/**
 * Opens the bridge, or takes over the one that an earlier load left at work, for as long as `ctx` lives.
 * @param {Context} ctx
 * @param {Launch} [launch]
 * @returns {{ home: string, runs: Runs }} What the Settings page needs.
 */
export function attach(ctx, launch) {
  if (!current || current.closed) current = new Bridge(ctx.root, launch)
  const bridge = current
  ctx.effect(() => {
    bridge.plugins++
    return () => {
      bridge.plugins--
      // Not at once: on a reload the plugin is back before anybody has noticed.
      setImmediate(() => bridge.reconsider())
    }
  })
  const { home, ledger, desk } = bridge
  return {
    home,
    runs: {
      list: limit => ledger.list(limit),
      watch: listener => ledger.watch(listener),
      cancel: runId => desk.cancel({ run_id: runId }),
    },
  }
}

export class Bridge {
  /** How many loads of the plugin are using it. */
  plugins = 0
  /** @type {Promise<void> | undefined} */
  closed
  #calls = 0
  /** @type {Server[]} */
  #servers = []
  /** @type {Set<() => void>} */
  #connections = new Set()
  /** @type {(() => unknown)[]} */
  #stops = []
  #secret = USES_PIPES ? randomBytes(16).toString('hex') : undefined
  #withdrawCard = () => {}

  /**
   * @param {Context} root
   * @param {Launch} [launch]
   */
  constructor(root, launch) {
    /** @type {(error: unknown) => void} */
    this.warn = error => root.logger.warn(`dsh-baton: ${messageOf(error)}`)
    this.id = launch?.id ?? randomBytes(5).toString('hex')
    this.home = openHome()
    this.harness = reach(root)
    this.dshHome = realpathSync.native(this.harness.profileContext.home)
    this.engine = launch && new Engine(this, launch)
    this.ledger = new Ledger(this.home)
    this.desk = new Desk(this)
    this.sessions = new Sessions(this)
    this.workspaces = new Workspaces(this)

    this.#stops.push(listenToHarness(this))
    // Harness runs this before it discards the queues, which would otherwise look like a person deleting them.
    root.effect(() => () => this.close())
    const start = () => this.#start().catch(error => (this.engine ? this.engine.exit(error) : this.warn(error)))
    if (this.harness.appReady) this.#stops.push(this.harness.appReady.onReady(start))
    else start()
  }

  /** Whether it takes new work. */
  get open() {
    return this.plugins > 0 && !this.closed
  }

  get busy() {
    return this.#calls > 0 || this.desk.busy
  }

  /**
   * Keeps an engine from idling out under a call.
   * @param {() => unknown} call
   */
  async whileBusy(call) {
    this.#calls++
    this.reconsider()
    try {
      return await call()
    } finally {
      this.#calls--
      this.reconsider()
    }
  }

  /** Called whenever work has come or gone. */
  reconsider() {
    if (this.closed) return
    this.desk.tidy()
    this.engine?.setBusy(this.busy)
    if (!this.plugins && !this.#calls && !this.desk.unfinished.length) this.close()
  }

  /** @param {{ check?: boolean, account?: boolean }} params `check` adds what `doctor` wants to know. */
  async ping({ check, account }) {
    const identity = { name: MANIFEST.name, version: MANIFEST.version, protocol: PROTOCOL, pid: process.pid }
    if (!check) return identity
    const missing = missingServices(this.harness)
    const credentials = await chooseProvider(this.harness, this.engine ? account : undefined).then(
      provider => ({ provider }),
      error => ({ error: messageOf(error) }),
    )
    return { ...identity, missing, credentials, sandbox: await probeSandbox(this.harness, this.home) }
  }

  /**
   * @param {boolean | undefined} force
   * @param {Caller} caller Learns that the process has ended from its connection closing.
   */
  stop(force, caller) {
    if (!this.engine) throw new Refusal('usage', 'this Harness is a window; quit it yourself')
    if (this.busy && !force) return { stopped: false, runs: this.desk.unfinished.map(run => run.id) }
    caller.keepUntilExit()
    this.engine.exit()
    return { stopped: true }
  }

  /** Ends what is unfinished as `interrupted`. The card stays until then, so that no reader gets there first. */
  close() {
    return (this.closed ??= (async () => {
      for (const stop of this.#stops) stop()
      await Promise.all([...this.desk.lanes.values()].map(lane => this.desk.interrupt(lane)))
      this.desk.tidy()
      for (const server of this.#servers) server.close()
      for (const end of this.#connections) end()
      this.#withdrawCard()
    })().catch(this.warn))
  }

  async #start() {
    const { home, id, engine } = this
    const socket = ownSocketPath(home, id)
    const window_socket = engine ? undefined : await this.#claim(windowSocketPath(home)).catch(this.warn)
    // Last, since only its card would lead anybody to clear this socket away after a crash.
    await this.#listen(socket)
    if (this.closed) return this.#servers.forEach(server => server.close())
    this.#withdrawCard = publish(home, {
      id, kind: engine ? 'engine' : 'window', socket, pid: process.pid, version: MANIFEST.version, protocol: PROTOCOL,
      dsh_home: this.dshHome, key: engine?.launch.key, window_socket: window_socket || undefined, secret: this.#secret,
    })
    if (engine) engine.announce()
    else this.#stops.push(tendSidebar(this))

    const prune = () => {
      this.ledger.prune().catch(this.warn)
      timer = setTimeout(prune, PRUNE_EVERY_MS).unref()
    }
    let timer = setTimeout(prune, FIRST_PRUNE_MS).unref()
    this.#stops.push(() => clearTimeout(timer))
  }

  /**
   * Takes the windows' shared socket, unless another window has it; this one is then found by its card alone.
   * @param {string} path
   */
  async #claim(path) {
    if (await isClaimed(this.home, path)) return undefined
    if (isAddress(path)) await this.#listen(path)
    return path
  }

  /** @param {string} path */
  async #listen(path) {
    /** @param {Socket} socket */
    const accept = socket => {
      const end = serve(socket, (method, params, caller) => dispatch(this, method, params, caller), this.#secret)
      this.#connections.add(end)
      socket.once('close', () => this.#connections.delete(end))
    }
    this.#servers.push(await listen(path, accept))
  }
}
