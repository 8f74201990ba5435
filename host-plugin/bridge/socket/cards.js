/** Cards: each Harness with this plugin says in `hosts/<id>.json` how to reach it. */

import { rmSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { writeAtomic } from '../../files.js'
import { Refusal } from '../errors.js'
import { readJson } from '../home.js'
import { toJson } from '../text.js'
import { isStale } from './listen.js'
import { issue } from './tickets.js'

/** Changes when a binary and a plugin could misunderstand each other. */
export const PROTOCOL = 1

/**
 * @typedef {object} Card
 * @property {string} id
 * @property {'window' | 'engine'} kind
 * @property {string} socket
 * @property {number} pid
 * @property {string} version
 * @property {number} protocol
 * @property {string} dsh_home
 * @property {string} [key] What an engine was started with, as a digest.
 * @property {string} [window_socket] `DSH_BATON_SOCKET`, on the window that owns it.
 */

/**
 * @param {string} home
 * @param {string} id
 */
const pathOf = (home, id) => join(home, 'hosts', `${id}.json`)

/**
 * @param {string} home
 * @param {Card} card
 */
export const publish = (home, card) => writeAtomic(pathOf(home, card.id), toJson(card))

/**
 * @param {string} home
 * @param {string} id
 */
export const withdraw = (home, id) => rmSync(pathOf(home, id), { force: true })

/**
 * The card of the Harness `id`, unless that Harness is gone.
 * @param {string} home
 * @param {string} id
 * @returns {Promise<Card | undefined>}
 */
export async function liveCard(home, id) {
  const card = readJson(pathOf(home, id))
  return card && !(await isStale(card.socket)) ? card : undefined
}

/**
 * Has the Harness of `card` carry out a method that needs a ticket.
 * @param {string} home
 * @param {Card} card
 * @param {string} method
 * @param {object} params
 */
export async function forward(home, card, method, params) {
  const socket = connect(card.socket)
  try {
    const lines = createInterface({ input: socket })
    socket.write(`${toJson({ id: 1, method, params: issue(home, method, params) })}\n`)
    for await (const line of lines) {
      const { result, error } = JSON.parse(line)
      if (error) throw new Refusal(error.code, error.message)
      return result
    }
    throw new Refusal('unavailable', 'the Harness that has this run stopped before it answered; check the run again')
  } finally {
    socket.destroy()
  }
}
