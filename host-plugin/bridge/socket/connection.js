/** One caller's connection: lines of JSON in, lines of JSON out. */

/** @import { Socket } from 'node:net' */
import { hash, timingSafeEqual } from 'node:crypto'
import { Refusal, errorOf, messageOf } from '../errors.js'
import { toJson } from '../text.js'

const MAX_LINE_BYTES = 32 * 1024 * 1024

/**
 * @typedef {object} Caller
 * @property {(listener: () => void) => void} onLeave Runs once the caller has hung up, at once if it has already.
 * @property {(latest: () => unknown) => void} progress Sends a frame ahead of the result. A burst becomes one frame.
 * @property {() => void} keepUntilExit Leaves the connection for the end of the process to close.
 */

/** @typedef {(method: unknown, params: unknown, caller: Caller) => Promise<unknown>} Dispatch */

/**
 * Answers each request on `socket`.
 * @param {Socket} socket
 * @param {Dispatch} dispatch
 * @param {string} [secret] What each request must hold. One that does not is the connection's last.
 * @returns {() => void} Hangs up once what is owed has been written.
 */
export function serve(socket, dispatch, secret) {
  const left = new Promise(resolve => socket.once('end', resolve).once('close', resolve))
  let unanswered = 0
  let ending = false
  let kept = false
  const endIfDone = () => {
    if (ending && !unanswered && !kept) socket.destroySoon()
  }
  const end = () => {
    ending = true
    endIfDone()
  }
  /** @param {object} frame */
  const write = frame => {
    // A caller that does not read gets no further request in, and is dropped before it fills Harness's memory.
    if (socket.writableLength > MAX_LINE_BYTES) socket.destroy()
    if (socket.writable && !socket.write(`${toJson(frame)}\n`)) socket.pause()
  }

  /** @param {() => string} read */
  async function answer(read) {
    /** @type {unknown} */
    let id = null
    let answered = false
    let scheduled = false
    /** @type {Caller} */
    const caller = {
      onLeave: listener => void left.then(listener),
      keepUntilExit() {
        kept = true
        socket.unref()
      },
      progress(latest) {
        if (scheduled) return
        scheduled = true
        const send = () => {
          scheduled = false
          if (!answered) write({ id, progress: latest() })
        }
        if (socket.writableNeedDrain) socket.once('drain', send)
        else setImmediate(send)
      },
    }
    unanswered++
    try {
      const request = parse(read())
      id = request.id ?? null
      if (secret && !isSame(String(request.secret), secret)) {
        end()
        throw new Refusal(
          'secret_required',
          'add "secret" beside "method", from this Harness\'s card in DSH_BATON_HOME/hosts',
        )
      }
      write({ id, result: await dispatch(request.method, request.params ?? {}, caller) })
    } catch (error) {
      write({ id, error: errorOf(error) })
    }
    answered = true
    unanswered--
    endIfDone()
  }

  // A reset connection is a caller that left, which `close` reports next.
  socket
    .on('error', () => {})
    .on('end', end)
    .on('drain', () => socket.resume())
  socket.on('data', splitLines(answer))
  return end
}

/**
 * @param {(read: () => string) => unknown} take Gets each line, as a function that throws if it is over the limit.
 * @returns {(chunk: Buffer) => void}
 */
function splitLines(take) {
  /** @type {Buffer[]} */
  let parts = []
  let size = 0
  /** @param {Buffer} part */
  const keep = part => {
    if (size > MAX_LINE_BYTES) return
    size += part.length
    parts.push(part)
    if (size <= MAX_LINE_BYTES) return
    parts = []
    take(() => {
      throw new Refusal('too_large', 'the line is longer than 32 MiB; send less')
    })
  }
  return chunk => {
    for (let end; (end = chunk.indexOf(10)) >= 0; chunk = chunk.subarray(end + 1)) {
      keep(chunk.subarray(0, end))
      const line = new TextDecoder().decode(Buffer.concat(parts))
      parts = []
      size = 0
      if (line.trim()) take(() => line)
    }
    keep(chunk)
  }
}

/**
 * @param {string} line
 * @returns {{ id?: any, method?: unknown, params?: unknown, secret?: unknown }}
 */
function parse(line) {
  try {
    return JSON.parse(line) ?? {}
  } catch (error) {
    throw new Refusal(
      'usage',
      `the line is not JSON (${messageOf(error)}); send {"id", "method", "params"} on one line`,
    )
  }
}

/**
 * Compares in a time that tells nothing about either.
 * @param {string} one
 * @param {string} other
 */
const isSame = (one, other) => timingSafeEqual(hash('sha256', one, 'buffer'), hash('sha256', other, 'buffer'))
