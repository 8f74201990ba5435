/** Binding a local socket without harming whatever is at its path. */

/** @import { Server, Socket } from 'node:net' */
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { chmodSync, lstatSync, mkdirSync, openSync, rmSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { basename, dirname, join } from 'node:path'
import { codeOf } from '../errors.js'
import { pathVariable } from '../home.js'

/** On Windows a local socket is a named pipe: no file, and in a namespace that all accounts share. */
export const USES_PIPES = process.platform === 'win32'
const PIPE_NAME = /^\\\\\.\\pipe\\/i

/** The most that both macOS and Linux take. Node would cut a longer path short without a word. */
const MAX_PATH_BYTES = 103

/** Each folder that a long path has led through, open for good. @type {Map<string, number>} */
const descriptors = new Map()

/**
 * What to bind or connect to for the socket at `path`. On Linux a folder that is open has a short name too.
 * @param {string} path
 */
export function addressOf(path) {
  const folder = dirname(path)
  if (process.platform !== 'linux' || Buffer.byteLength(path) <= MAX_PATH_BYTES) return path
  if (!descriptors.has(folder)) descriptors.set(folder, openSync(folder, 'r'))
  return `/proc/self/fd/${descriptors.get(folder)}/${basename(path)}`
}

/**
 * A path that no other Harness has had or will have.
 * @param {string} home
 * @param {string} id
 */
export function ownSocketPath(home, id) {
  if (USES_PIPES) return `\\\\.\\pipe\\dsh-baton-${randomUUID()}`
  const path = join(home, 'hosts', `${id}.sock`)
  if (Buffer.byteLength(addressOf(path)) <= MAX_PATH_BYTES) return path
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
 * `DSH_BATON_SOCKET`: the name by which callers choose a window.
 * @param {string} home
 */
export function windowSocketPath(home) {
  const given = process.env.DSH_BATON_SOCKET ?? ''
  return USES_PIPES && PIPE_NAME.test(given) ? given : (pathVariable('DSH_BATON_SOCKET') ?? join(home, 'host.sock'))
}

/**
 * Whether this system can listen at `path`. Another path still names a window, through its card.
 * @param {string} path
 */
export const isAddress = path => !USES_PIPES || PIPE_NAME.test(path)

/**
 * Listens at `path`. A stale socket is replaced; a live one, or any other file, makes this fail.
 * @param {string} path
 * @param {(socket: Socket) => void} serve
 * @returns {Promise<Server>}
 */
export async function listen(path, serve) {
  if (!USES_PIPES) await makeRoom(path)
  const server = createServer({ allowHalfOpen: true }, serve).listen({ path: addressOf(path), backlog: 1024 })
  await once(server, 'listening')
  if (!USES_PIPES) chmodSync(path, 0o600)
  // A failed accept concerns that caller alone, and unhandled it would end Harness.
  return server.on('error', () => {})
}

/** @param {string} path */
async function makeRoom(path) {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  if (Buffer.byteLength(addressOf(path)) > MAX_PATH_BYTES) throw new Error(`${path} is too long for a socket`)
  if (lstatSync(path, { throwIfNoEntry: false })?.isSocket() && (await refuses(path))) rmSync(path, { force: true })
}

/**
 * Whether nobody listens at `path`, or on macOS, whether its backlog is full. A forbidden socket does not count.
 * @param {string} path
 */
export async function refuses(path) {
  const probe = connect(addressOf(path))
  try {
    await once(probe, 'connect')
    return false
  } catch (error) {
    return codeOf(error) === 'ECONNREFUSED' || codeOf(error) === 'ENOENT'
  } finally {
    probe.destroy()
  }
}
