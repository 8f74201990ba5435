/** Calling another Harness at its socket. */

/** @import { Card } from './cards.js' */
import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { Refusal } from '../errors.js'
import { toJson } from '../text.js'
import { addressOf } from './listen.js'
import { issue } from './tickets.js'

/**
 * @param {Card} card
 * @param {string} method
 * @param {object} params
 * @param {{ signal?: AbortSignal, onProgress?: (progress: any) => void }} options
 * @returns {Promise<any>} The result; nothing if the connection ended first, for whatever reason.
 */
export async function request(card, method, params, { signal, onProgress } = {}) {
  const socket = connect({ path: addressOf(card.socket), signal }).unref().on('error', () => {})
  const lines = createInterface({ input: socket }).on('error', () => {})
  socket.once('close', () => lines.close())
  socket.write(`${toJson({ id: 1, method, params, secret: card.secret })}\n`)
  try {
    for await (const line of lines) {
      const { progress, result, error } = JSON.parse(line)
      if (error) throw new Refusal(error.code, error.message)
      if (!progress) return result
      onProgress?.(progress)
    }
  } catch (error) {
    if (error instanceof Refusal) throw error
  } finally {
    socket.destroy()
  }
  return undefined
}

/**
 * Has the Harness of `card` carry out a method that needs a ticket.
 * @param {string} home
 * @param {Card} card
 * @param {string} method
 * @param {object} params
 */
export async function forward(home, card, method, params) {
  const result = await request(card, method, issue(home, method, params))
  if (result) return result
  throw new Refusal('unavailable', 'the Harness that has this run stopped before it answered; check the run again')
}
