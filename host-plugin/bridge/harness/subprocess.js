/** Standing between Harness and the processes that it starts. Harness has no event for that. */

/** @import { Harness } from './types.js' */

/**
 * @typedef {object} Spawn
 * @property {string[]} argv With the sandbox's launcher in front, if there is one.
 * @property {string} cwd
 * @property {Record<string, string | undefined>} [env] Laid over Harness's own, for the launcher too.
 */

/** @typedef {(spawn: Spawn, start: (spawn: Spawn) => any) => any} Interceptor Gives what `start` gave. */

/**
 * Sends each call of one method of the `subprocess` service through `interceptor`, until the result is called. It
 * follows the service through a reload.
 * @param {Harness} harness
 * @param {'spawn' | 'spawnTerminal'} method
 * @param {Interceptor} interceptor
 * @returns {() => void}
 */
export function intercept({ root }, method, interceptor) {
  let active = true
  const fiber = root.inject(['subprocess'], ctx => {
    const service = /** @type {Record<string, (spawn: Spawn) => unknown>} */ (ctx.get('subprocess'))
    const inner = service[method]
    service[method] = function (spawn) {
      return active ? interceptor(spawn, changed => inner.call(this, changed)) : inner.call(this, spawn)
    }
  })
  return () => {
    // The method is not put back, since somebody else may have wrapped it in the meantime.
    active = false
    fiber.dispose()
  }
}
