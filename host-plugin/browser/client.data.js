/** The page's side of the host's routes: calls, queries that keep themselves fresh, and the stream of changes. */

/** @import { Change, Problem } from '../panel/types.js' */
/** @import { Data } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.data.js', factory(use) {
  const { useEffect, useRef, useState } = use('react')
  // Relative, as the desktop app serves the page from a folder.
  const PREFIX = 'api/dsh-baton/'

  /** @type {Set<(change: Change | { topic: 'all' }) => void>} */
  const listeners = new Set()
  /** @param {Change | { topic: 'all' }} change */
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

  /** @type {Data['useChanges']} */
  function useChanges(listener) {
    const latest = useRef(listener)
    latest.current = listener
    useEffect(() => {
      /** @type {typeof listener} */
      const relay = change => latest.current(change)
      listeners.add(relay)
      return () => listeners.delete(relay)
    }, [])
  }

  /** @type {Data['useConnection']} */
  function useConnection() {
    const [connected, setConnected] = useState(true)
    useEffect(() => {
      const source = new EventSource(`${PREFIX}changes`)
      const refresh = () => announce({ topic: 'all' })
      source.onmessage = event => announce(JSON.parse(event.data))
      source.onerror = () => setConnected(false)
      source.onopen = () => {
        setConnected(true)
        refresh()
      }
      window.addEventListener('focus', refresh)
      return () => {
        source.close()
        window.removeEventListener('focus', refresh)
      }
    }, [])
    return connected
  }

  /** @type {Data['useQuery']} */
  function useQuery(route, body) {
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

    useEffect(() => void reload(), [JSON.stringify(body)])
    useChanges(({ topic }) => {
      // A change to a run carries that run.
      if (topic === 'all' || (topic !== 'runs' && route.startsWith(topic))) reload()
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

  return { call, useAction, useChanges, useConnection, useQuery }
} })
