/** Binding a local socket without harming whatever is at its path. */

/** @import { Server, Socket } from 'node:net' */
import { once } from 'node:events'
import { chmodSync, lstatSync, mkdirSync, rmSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { dirname, join } from 'node:path'
import { codeOf } from '../errors.js'

/** The most that both macOS and Linux take. Node would cut a longer path short without a word. */
const MAX_PATH_BYTES = 103

/**
 * A path that no other Harness has had or will have.
 * @param {string} home
 * @param {string} id
 */
export function ownSocketPath(home, id) {
  const path = join(home, 'hosts', `${id}.sock`)
  if (Buffer.byteLength(path) <= MAX_PATH_BYTES) return path
  const uid = process.getuid?.()
  const folder = `/tmp/dsh-baton-${uid}`
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const found = lstatSync(folder)
  if (!found.isDirectory() || found.uid !== uid || found.mode & 0o077) {
    throw new Error(`${folder} is not yours alone; remove it, or set DSH_BATON_HOME to a shorter path`)
  }
  return join(folder, `${id}.sock`)
}

/**
 * Listens at `path`. A stale socket is replaced; a live one, or any other file, makes this fail.
 * @param {string} path
 * @param {(socket: Socket) => void} serve
 * @returns {Promise<Server>}
 */
export async function listen(path, serve) {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) throw new Error(`${path} is too long for a socket`)
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  if (lstatSync(path, { throwIfNoEntry: false })?.isSocket() && (await isStale(path))) rmSync(path, { force: true })
  const server = createServer({ allowHalfOpen: true }, serve).listen({ path, backlog: 1024 })
  await once(server, 'listening')
  chmodSync(path, 0o600)
  // A failed accept concerns that caller alone, and unhandled it would end Harness.
  return server.on('error', () => {})
}

/**
 * Whether nobody listens at `path`. A socket that is busy or forbidden is not stale.
 * @param {string} path
 */
export async function isStale(path) {
  const probe = connect(path)
  try {
    await once(probe, 'connect')
    return false
  } catch (error) {
    return codeOf(error) === 'ECONNREFUSED' || codeOf(error) === 'ENOENT'
  } finally {
    probe.destroy()
  }
}
