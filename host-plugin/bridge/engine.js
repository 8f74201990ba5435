/** What only an engine does: telling its starter that it is up, and leaving when idle. */

/** @import { Harness } from './harness/types.js' */
import { rmSync } from 'node:fs'
import { exitApp } from './harness/app.js'
import { noteDeferredRows } from './harness/deferred.js'
import { loadLockAddonDirectly } from './harness/packaging.js'
import { whyUnfit } from './harness/services.js'
import { markBusy, markIdle } from './socket/idle-engines.js'
import { after } from './timer.js'
import { reportUnfit } from './unfit.js'

/**
 * What the binary says of an engine, in `DSH_BATON_ENGINE`.
 * @typedef {object} Launch
 * @property {string} id
 * @property {string} key
 * @property {string} folder The engine's own, removed when it exits.
 * @property {number} idle_s
 * @property {string[]} private_variables Set for Harness's sake, and to be kept from tasks.
 * @property {string[]} deferred The ids of the rows that are off until a session needs them.
 */

/** The least time before a first exit, so that the caller that started the engine gets to use it. */
const FIRST_IDLE_MS = 10_000
/** An engine that only pauses between two requests does not count as idle. */
const MARK_IDLE_MS = 500
const EXIT_GRACE_MS = 6000

export class Engine {
  /** @type {NodeJS.Timeout | undefined} */
  #timer
  /** @type {NodeJS.Timeout | undefined} */
  #markTimer
  #isMarked = false
  #used = false
  #harness
  #close

  /**
   * @param {Launch} launch
   * @param {Harness} harness
   * @param {() => unknown} close Closes the bridge.
   */
  constructor(launch, harness, close) {
    this.launch = launch
    this.#harness = harness
    this.#close = close
    for (const name of launch.private_variables) delete process.env[name]
    loadLockAddonDirectly(launch.folder)
    noteDeferredRows(launch.deferred)
    // The starter closes stdout once the engine is up, and Harness takes an unhandled EPIPE as fatal.
    process.stdout.on('error', () => {})
    process.once('exit', () => {
      try {
        rmSync(launch.folder, { recursive: true, force: true })
      } catch {
        // Windows keeps the open log; the binary removes the folder later.
      }
    })
  }

  /** Throws if this Harness cannot be an engine, after telling the starter so. */
  checkFitness() {
    const reason = whyUnfit(this.#harness)
    if (!reason) return
    reportUnfit(this.launch.id, reason)
    throw new Error(`this Harness cannot be an engine: ${reason}`)
  }

  announce() {
    process.stdout.write(`\ndsh-baton ready ${this.launch.id}\n`)
    this.setBusy(false)
  }

  /**
   * The idle time counts from the moment that the engine stops being busy.
   * @param {boolean} busy
   * @param {boolean} [hasParkedWork] It would be lost, so the engine is not sent away early to make room.
   */
  setBusy(busy, hasParkedWork) {
    this.#used ||= busy
    if (busy) {
      clearTimeout(this.#timer)
      this.#timer = undefined
      this.#unmark()
      return
    }
    if (this.#used && !hasParkedWork) this.#markTimer ??= after(MARK_IDLE_MS, () => this.#mark()).unref()
    const idleMs = Math.max(this.launch.idle_s * 1000, this.#used ? 0 : FIRST_IDLE_MS)
    this.#timer ??= after(idleMs, () => this.exit()).unref()
  }

  #mark() {
    this.#isMarked = true
    // Whatever goes wrong, the others still leave when their own time is up.
    markIdle(this.launch.folder).catch(() => {})
  }

  #unmark() {
    clearTimeout(this.#markTimer)
    if (this.#isMarked) markBusy(this.launch.folder)
    this.#markTimer = undefined
    this.#isMarked = false
  }

  /**
   * The process is ours to end, unlike a window's.
   * @param {unknown} [fault]
   */
  exit(fault) {
    if (fault) process.stderr.write(`dsh-baton: ${fault}\n`)
    this.#close()
    exitApp(this.#harness, fault ? 1 : 0)
    // Harness only waits for its event loop to empty, which a stray handle could prevent.
    setTimeout(() => process.exit(), EXIT_GRACE_MS).unref()
  }
}
