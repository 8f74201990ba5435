/** This Harness as callers find it: its sockets, their connections and its card. */

/** @import { Server, Socket } from 'node:net' */
/** @import { Card } from './cards.js' */
/** @import { Dispatch } from './connection.js' */
import { randomBytes } from 'node:crypto'
import { isClaimed, publish } from './cards.js'
import { serve } from './connection.js'
import { USES_PIPES, isAddress, listen, ownSocketPath, windowSocketPath } from './listen.js'

export class SocketServer {
  /** @type {Server[]} */
  #servers = []
  /** @type {Set<() => void>} */
  #connections = new Set()
  #secret = USES_PIPES ? randomBytes(16).toString('hex') : undefined
  #withdrawCard = () => {}
  #closed = false
  #given

  /** @param {{ home: string, dispatch: Dispatch, warn: (error: unknown) => void }} given */
  constructor(given) {
    this.#given = given
  }

  /** @param {Omit<Card, 'socket' | 'window_socket' | 'secret'>} card */
  async open(card) {
    const { home, warn } = this.#given
    const socket = ownSocketPath(home, card.id)
    const shared = card.kind === 'window' && (await this.#claim(windowSocketPath(home)).catch(warn))
    // Last, since only its card would lead anybody to clear this socket away after a crash.
    await this.#listen(socket)
    if (this.#closed) return this.close()
    this.#withdrawCard = publish(home, { ...card, socket, window_socket: shared || undefined, secret: this.#secret })
  }

  close() {
    this.#closed = true
    for (const server of this.#servers) server.close()
    for (const end of this.#connections) end()
    this.#withdrawCard()
  }

  /**
   * Takes the windows' shared socket, unless another window has it; this one is then found by its card alone.
   * @param {string} path
   */
  async #claim(path) {
    if (await isClaimed(this.#given.home, path)) return undefined
    if (isAddress(path)) await this.#listen(path)
    return path
  }

  /** @param {string} path */
  async #listen(path) {
    /** @param {Socket} socket */
    const accept = socket => {
      const end = serve(socket, this.#given.dispatch, this.#secret)
      this.#connections.add(end)
      socket.once('close', () => this.#connections.delete(end))
    }
    this.#servers.push(await listen(path, accept))
  }
}
