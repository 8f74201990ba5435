/** Harness as a program: its log, its start and its end. */

/** @import { Context, Harness } from './types.js' */
import { realpathSync } from 'node:fs'

/**
 * @param {Context} ctx
 * @param {'warn' | 'error'} level
 * @param {string} text
 */
export const log = (ctx, level, text) => ctx.logger[level](`dsh-baton: ${text}`)

/**
 * Calls `start` now, and its result when `ctx` is unloaded.
 * @param {Context} ctx
 * @param {() => () => unknown} start
 */
export const whileLoaded = (ctx, start) => void ctx.effect(start)

/** @param {Harness} harness */
export function dshHomeOf({ profileContext }) {
  if (!profileContext) throw new TypeError('it lacks profileContext')
  return realpathSync.native(profileContext.home)
}

/**
 * Calls `listener` once every plugin has loaded, unless the result is called first.
 * @param {Harness} harness
 * @param {() => void} listener
 * @returns {() => void}
 */
export function whenReady({ appReady }, listener) {
  if (appReady) return appReady.onReady(listener)
  listener()
  return () => {}
}

/**
 * @param {Harness} harness
 * @param {number} code
 */
export const exitApp = (harness, code) => harness.appExit?.(code)
