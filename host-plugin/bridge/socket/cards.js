/** Cards: each Harness with this plugin says in `hosts/<id>.json` how to reach it. */

import { once, setMaxListeners } from 'node:events'
import { closeSync, constants, openSync, readdirSync, rmSync, watch } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { writeAtomic } from '../../files.js'
import { codeOf } from '../errors.js'
import { readJson } from '../home.js'
import { toJson } from '../text.js'
import { USES_PIPES, addressOf, refuses } from './listen.js'

/** Changes when a binary and a plugin could misunderstand each other. */
export const PROTOCOL = 1

/**
 * On macOS a socket with a full backlog refuses connections just as a dead one does, so each Harness also holds a lock
 * on its card. `open` takes one there, with flags that Node passes on but does not name.
 */
const LOCKS_CARDS = process.platform === 'darwin'
const O_SHLOCK = 0x10
const O_EXLOCK = 0x20

/**
 * @typedef {object} Card
 * @property {string} id
 * @property {'window' | 'engine'} kind
 * @property {string} socket
 * @property {number} pid
 * @property {string} version
 * @property {number} protocol
 * @property {string} dsh_home
 * @property {Record<string, string[]>} [methods] Each method, with the names of its parameters.
 * @property {string} [key] What an engine was started with, as a digest.
 * @property {string} [window_socket] `DSH_BATON_SOCKET`, on the window that owns it.
 * @property {string} [secret] Goes with every request to a pipe, which has no folder to keep other accounts out.
 */

/**
 * @param {string} home
 * @param {string} id
 */
const pathOf = (home, id) => join(home, 'hosts', `${id}.json`)

/**
 * @param {string} home
 * @param {Card} card
 * @returns {() => void} Withdraws it.
 */
export function publish(home, card) {
  const path = pathOf(home, card.id)
  writeAtomic(path, toJson(card))
  const lock = LOCKS_CARDS ? openSync(path, constants.O_RDONLY | O_EXLOCK) : undefined
  return () => {
    rmSync(path, { force: true })
    if (lock !== undefined) closeSync(lock)
  }
}

/**
 * The card of the Harness `id`, unless that Harness is gone.
 * @param {string} home
 * @param {string} id
 * @returns {Promise<Card | undefined>}
 */
export async function liveCard(home, id) {
  const path = pathOf(home, id)
  const card = readJson(path)
  // Any account may take a dead Harness's pipe name, and Node cannot ask a pipe who serves it.
  if (!card || (USES_PIPES && hasExited(card.pid))) return undefined
  return (LOCKS_CARDS && isLocked(path)) || !(await refuses(card.socket)) ? card : undefined
}

/**
 * Whether a window that is still open has `socket` as its `DSH_BATON_SOCKET`.
 * @param {string} home
 * @param {string} socket
 */
export async function isClaimed(home, socket) {
  const claimants = cardIds(home).filter(id => readJson(pathOf(home, id))?.window_socket === socket)
  return (await Promise.all(claimants.map(id => liveCard(home, id)))).some(Boolean)
}

/**
 * Reports each Harness that goes, until the result is called. One that is killed writes nothing, but does hang up.
 * @param {string} home
 * @param {(id: string) => void} listener
 */
export function watchExits(home, listener) {
  const stopped = new AbortController()
  const followed = new Set()
  /** @param {string} id */
  async function follow(id) {
    followed.add(id)
    for (let card; !stopped.signal.aborted && (card = await liveCard(home, id)); ) {
      const socket = connect({ path: addressOf(card.socket), signal: stopped.signal }).unref().resume()
      await once(socket, 'close')
    }
  }
  const scan = () => {
    for (const id of cardIds(home).filter(id => !followed.has(id))) {
      // A connection that fails is a reason to look too.
      follow(id).catch(() => {}).then(() => {
        if (!stopped.signal.aborted) listener(id)
      })
    }
  }
  setMaxListeners(0, stopped.signal)
  watch(join(home, 'hosts'), { persistent: false, signal: stopped.signal }, scan).on('error', () => stopped.abort())
  scan()
  return () => stopped.abort()
}

/** @param {string} home */
function cardIds(home) {
  try {
    return readdirSync(join(home, 'hosts')).filter(name => name.endsWith('.json')).map(name => name.slice(0, -5))
  } catch {
    return [] // Like a card that cannot be read. In a watcher's listener, a throw would end Harness.
  }
}

/** @param {string} path */
const isLocked = path =>
  failsWith('EAGAIN', () => closeSync(openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | O_SHLOCK)))

/** @param {number} pid */
const hasExited = pid => failsWith('ESRCH', () => process.kill(pid, 0))

/**
 * @param {string} code
 * @param {() => unknown} call
 */
function failsWith(code, call) {
  try {
    call()
    return false
  } catch (error) {
    return codeOf(error) === code
  }
}
