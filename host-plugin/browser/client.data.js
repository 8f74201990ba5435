/** The page's side of the host's routes: calls, queries that keep themselves fresh, and the stream of changes. */

/** @import { Problem } from '../panel/types.js' */
/** @import { Data, News } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.data.js', factory(use) {
  const { useEffect, useRef, useState } = use('react')
  // Relative, as the desktop app serves the page from a folder.
  const PREFIX = 'api/dsh-baton/'

  /** @type {Set<(change: News) => void>} */
  const listeners = new Set()
  /** @param {News} change */
  const announce = change => listeners.forEach(listener => listener(change))

  /** @type {Data['call']} */
  async function call(route, body) {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
    const response = await fetch(PREFIX + route, request).catch(() => Promise.reject({ code: 'offline' }))
    const refused = { code: 'http', detail: { status: response.status } }
    const answer = await response.json().catch(() => Promise.reject(refused))
    return response.ok ? answer : Promise.reject(answer.error ?? refused)
  }

  /**
   * @param {unknown} error
   * @returns {Problem}
   */
  function problemOf(error) {
    return error instanceof Error ? { code: 'failed', detail: { cause: error.message } } : Object(error)
  }

  /** @type {Data['listen']} */
  function listen(listener) {
    listeners.add(listener)
    return () => listeners.delete(listener)
  }

  /** @param {(change: News) => unknown} listener */
  function useChanges(listener) {
    const latest = useRef(listener)
    latest.current = listener
    useEffect(() => listen(change => latest.current(change)), [])
  }

  /** @type {EventSource | undefined} */
  let source
  let isWanted = false
  let liveViews = 0

  // A hidden window has no stream: a browser allows six connections to Harness, for all its windows together.
  function reconnect() {
    source?.close()
    source = undefined
    if (!isWanted || document.hidden) return
    source = new EventSource(`${PREFIX}changes${liveViews > 0 ? '?live' : ''}`)
    source.onmessage = event => announce(JSON.parse(event.data))
    source.onerror = () => announce({ topic: 'lost' })
    source.onopen = () => announce({ topic: 'connected' })
  }

  /** @type {Data['connect']} */
  function connect() {
    const refresh = () => source?.readyState === EventSource.CLOSED ? reconnect() : announce({ topic: 'focus' })
    window.addEventListener('focus', refresh)
    document.addEventListener('visibilitychange', reconnect)
    isWanted = true
    reconnect()
    return () => {
      window.removeEventListener('focus', refresh)
      document.removeEventListener('visibilitychange', reconnect)
      isWanted = false
      reconnect()
    }
  }

  /** @type {Data['useLive']} */
  function useLive() {
    useEffect(() => {
      if (++liveViews === 1) reconnect()
      return () => --liveViews === 0 && reconnect()
    }, [])
  }

  /** @type {Data['useConnected']} */
  function useConnected() {
    const [connected, setConnected] = useState(source?.readyState !== EventSource.CLOSED)
    useChanges(({ topic }) => (topic === 'lost' || topic === 'connected') && setConnected(topic === 'connected'))
    return connected
  }

  /** @type {Data['useQuery']} */
  function useQuery(route, body, version) {
    const [state, setState] = useState({})
    const asking = useRef({ body, last: Promise.resolve(), waiting: false })
    asking.current.body = body

    // One request at a time, and at most one behind it: answers cannot cross, and a burst of changes costs two.
    function reload() {
      const queue = asking.current
      if (queue.waiting) return queue.last
      queue.waiting = true
      return queue.last = queue.last.then(() => {
        queue.waiting = false
        return call(route, queue.body).then(
          data => setState({ data }),
          error => setState(old => ({ ...old, problem: problemOf(error) })),
        )
      })
    }

    useEffect(() => void reload(), [JSON.stringify(body), version])
    useChanges(({ topic }) => {
      if (version === undefined && (topic === 'connected' || topic === 'focus' || route.startsWith(topic))) reload()
    })
    return { ...state, reload }
  }

  /** @type {Data['useAction']} */
  function useAction() {
    const [state, setState] = useState(/** @type {{ busy: boolean, problem?: Problem }} */ ({ busy: false }))
    return {
      ...state,
      async run(work) {
        if (state.busy) return
        setState({ busy: true })
        try {
          await work()
          setState({ busy: false })
        } catch (error) {
          setState({ busy: false, problem: problemOf(error) })
        }
      },
    }
  }

  return { call, connect, listen, problemOf, useAction, useConnected, useLive, useQuery }
} })
