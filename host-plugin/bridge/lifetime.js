/**
 * When the bridge takes work, and when it closes. Once the plugin is unloaded it takes no new work, and it closes when
 * its last run has ended, unless the plugin has come back by then.
 */

/** @import { Engine } from './engine.js' */
/** @import { Harness } from './harness/types.js' */
/** @import { ActiveRuns } from './runs/active.js' */
/** @import { Caller } from './socket/connection.js' */
import { Refusal, closing } from './errors.js'
import { missingServices } from './harness/services.js'

export class Lifetime {
  /** @type {Promise<void> | undefined} */
  closed
  /** How many loads of the plugin are using the bridge. */
  #plugins = 0
  #calls = 0
  #given

  /**
   * @param {{ harness: Harness, active: ActiveRuns, engine?: Engine, shutDown: () => Promise<void> }} given
   */
  constructor(given) {
    this.#given = given
  }

  /** Whether new work is taken. */
  get open() {
    return this.#plugins > 0 && !this.closed
  }

  get #busy() {
    return this.#calls > 0 || this.#given.active.busy
  }

  /** Keeps the bridge open for one load of the plugin, until the result is called. */
  hold() {
    this.#plugins++
    return () => {
      this.#plugins--
      // Not at once: on a reload the plugin is back before anybody has noticed.
      setImmediate(() => this.reconsider())
    }
  }

  /**
   * Makes a call that needs Harness, and keeps an engine from idling out under it.
   * @param {() => unknown} call
   */
  async admit(call) {
    if (!this.open) throw closing()
    const missing = missingServices(this.#given.harness).join(', ')
    if (missing) throw new Refusal('unavailable', `this Harness lacks ${missing}; run \`dsh-baton doctor\` for the fix`)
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
    const { active, engine } = this.#given
    active.tidy()
    engine?.setBusy(this.#busy, active.unfinished.length > 0)
    if (!this.#plugins && !this.#calls && !active.unfinished.length) this.close()
  }

  /**
   * @param {boolean | undefined} force
   * @param {Caller} caller Learns that the process has ended from its connection closing.
   */
  stop(force, caller) {
    const { active, engine } = this.#given
    if (!engine) throw new Refusal('usage', 'this Harness is a window; quit it yourself')
    if (this.#busy && !force) return { stopped: false, runs: active.unfinished.map(run => run.id) }
    caller.keepUntilExit()
    engine.exit()
    return { stopped: true }
  }

  close() {
    return (this.closed ??= this.#given.shutDown())
  }
}
