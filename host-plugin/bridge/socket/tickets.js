/**
 * Tickets: a request that changes anything travels in a file under the home. A task in Harness's sandbox can connect to
 * the socket but cannot write there, so it can neither start work nor approve its own.
 */

import { createHash, randomUUID } from 'node:crypto'
import { statSync, unlinkSync } from 'node:fs'
import { join } from 'node:path'
import { writeAtomic } from '../../files.js'
import { Refusal } from '../errors.js'
import { readJson } from '../home.js'
import { toJson } from '../text.js'

const MAX_TICKET_BYTES = 32 * 1024 * 1024

/**
 * Takes the parameters out of the ticket that `params` names, which cannot be used again. Those that must not reach the
 * disk come beside it, in an enclosure. A task can read a ticket and get to the socket first, so the ticket has the
 * enclosure's digest.
 * @param {string} home
 * @param {string} method
 * @param {{ ticket?: unknown, enclosure?: unknown }} params
 * @returns {unknown}
 */
export function redeem(home, method, { ticket, enclosure }) {
  const folder = join(home, 'tickets')
  if (typeof ticket === 'string' && /^\w[\w.-]{0,127}$/.test(ticket)) {
    const path = join(folder, ticket)
    const found = statSync(path, { throwIfNoEntry: false })
    const request = found?.isFile() && found.size <= MAX_TICKET_BYTES ? readJson(path) : undefined
    const text = typeof enclosure === 'string' ? enclosure : undefined
    const digest = text && createHash('sha256').update(text).digest('hex')
    if (request?.method === method && request.enclosure_sha256 === digest) {
      // This throws if the sender has given up and taken the ticket back.
      unlinkSync(path)
      return { ...request.params, ...(text && JSON.parse(text).params) }
    }
  }
  throw new Refusal(
    'ticket_required',
    `${method} needs a ticket: write {"method": "${method}", "params": {…}} to a new file in ${folder}, ` +
      'then send params {"ticket": "<the file\'s name>"}',
  )
}

/**
 * Writes a ticket, and gives the parameters that name it.
 * @param {string} home
 * @param {string} method
 * @param {object} params
 */
export function issue(home, method, params) {
  const ticket = randomUUID()
  writeAtomic(join(home, 'tickets', ticket), toJson({ method, params }))
  return { ticket }
}
