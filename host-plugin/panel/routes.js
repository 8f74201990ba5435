/** The page's HTTP edge. Harness's `connection` service checks the cookie, the origin and the host before it. */

/** @import { Connection } from './harness.js' */
/** @import { Change, Route, Tab } from './types.js' */
import { contained } from './harness.js'
import { Refusal, problemOf } from './refusal.js'

const PREFIX = '/api/dsh-baton/'
const MAX_BODY_BYTES = 16 * 1024

/** @type {Record<string, number>} */
const STATUS = { 'not-json': 415, 'body-too-large': 413, 'bad-request': 400, failed: 500 }

/**
 * Serves each tab's routes, and one stream of all their changes.
 * @param {Connection} connection
 * @param {Pick<Tab<string>, 'watch'>[]} tabs
 * @param {Record<string, Route<any>>} routes
 * @param {AbortSignal} unloading
 */
export function serve(connection, tabs, routes, unloading) {
  /** @param {Request} request */
  const lifetime = request => AbortSignal.any([request.signal, unloading])
  for (const [name, route] of Object.entries(routes)) {
    connection.fetch.register({
      path: PREFIX + name,
      methods: ['POST'],
      requestBody: 'streaming',
      fetch: request => answer(route, request, lifetime(request)),
    })
  }
  connection.fetch.register({
    path: `${PREFIX}changes`,
    methods: ['GET'],
    requestBody: 'buffered',
    fetch: async request => streamChanges(tabs, new URL(request.url).searchParams.has('live'), lifetime(request)),
  })
}

/**
 * @param {Route<any>} route
 * @param {Request} request
 * @param {AbortSignal} signal
 */
async function answer(route, request, signal) {
  try {
    const body = await readJson(request, route.maxBytes ?? MAX_BODY_BYTES)
    for (const [field, type] of Object.entries(route.fields)) {
      const absent = type.endsWith('?') && body[field] === undefined
      if (!absent && typeOf(body[field]) !== type.replace('?', '')) throw new Refusal('bad-request', { field })
    }
    return Response.json(await route.handle(body, signal) ?? {})
  } catch (cause) {
    const error = problemOf(cause)
    return Response.json({ error }, { status: STATUS[error.code] ?? 409 })
  }
}

/** @param {unknown} value */
function typeOf(value) {
  return Array.isArray(value) && value.every(item => typeof item === 'string') ? 'strings' : typeof value
}

/**
 * @param {Request} request
 * @param {number} limit
 * @returns {Promise<Record<string, unknown>>}
 */
async function readJson(request, limit) {
  const chunks = []
  let size = 0
  // The excess is read and dropped: a sender that is cut off sees a broken connection in place of the refusal.
  for await (const chunk of request.body ?? []) {
    size += chunk.length
    if (size <= limit) chunks.push(chunk)
  }
  if (size > limit) throw new Refusal('body-too-large', { limit: limit / 1024 })
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get('content-type') ?? '')) throw new Refusal('not-json')
  try {
    return { ...JSON.parse(Buffer.concat(chunks).toString()) }
  } catch {
    throw new Refusal('not-json')
  }
}

/**
 * @param {Pick<Tab<string>, 'watch'>[]} tabs
 * @param {boolean} live
 * @param {AbortSignal} signal
 */
function streamChanges(tabs, live, signal) {
  const events = new ReadableStream({
    start(stream) {
      if (signal.aborted) return stream.close()
      stream.enqueue(Buffer.from('retry: 1000\n\n'))
      const report = contained((/** @type {Change} */ change) => {
        if (!signal.aborted) stream.enqueue(Buffer.from(`data: ${JSON.stringify(change)}\n\n`))
      })
      for (const tab of tabs) {
        const stop = tab.watch?.(report, { live })
        if (stop) signal.addEventListener('abort', contained(stop))
      }
      signal.addEventListener('abort', contained(() => stream.close()))
    },
  })
  return new Response(events, { headers: { 'content-type': 'text/event-stream', 'cache-control': 'no-store' } })
}
