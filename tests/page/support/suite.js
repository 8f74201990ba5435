/** One Harness and one browser for a whole test file. */

import assert from 'node:assert/strict'
import { after } from 'node:test'
import { Browser } from './browser.js'
import { World, eventually } from './world.js'

/** `prepare` writes the world's files, and may give the options of `openWindow`. */
export async function startSuite(prepare = () => {}) {
  const world = await World.create()
  let browser
  async function close() {
    await browser?.close()
    await world.close()
  }
  try {
    await world.openWindow(await prepare(world))
    browser = await Browser.open(world)
  } catch (error) {
    await close()
    throw error
  }
  after(async () => {
    await close()
    assert.deepEqual(browser.errors, [])
  })
  return { world, browser, page: browser.page }
}

/** Waits until an element's text matches. */
export function shows(locator, pattern) {
  return eventually(async () => assert.match(await locator.innerText(), pattern))
}
