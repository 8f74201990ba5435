/** The runs that the window knows of: a listing, with each change since laid over it. */

/** @import { Outcome, Run } from '../panel/types.js' */
/** @import { News, RunsState, RunsStore } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.runs-store.js', factory: () => ({
  create({ React, call, listen, problemOf }) {
    const UNFINISHED = ['queued', 'running', 'waiting', 'needs_input']
    /** Thirty runs at work change many times a second, and are drawn together. */
    const DRAW_MS = 100

    /** @type {RunsState} */
    let state = { sections: { needs: [], active: [], rest: [] }, more: false, results: new Map() }
    let limit = 300
    /** @type {Run[] | undefined} */
    let listed
    /** @type {Map<string, Run>} */
    const pushed = new Map()
    /** @type {Map<string, Outcome | undefined>} */
    const outcomes = new Map()
    /** @type {Set<() => void>} */
    const subscribers = new Set()
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer
    let loads = 0

    /** @type {RunsStore['isFinal']} */
    const isFinal = run => !UNFINISHED.includes(run.state)

    /** @param {Partial<RunsState>} fields */
    function update(fields) {
      state = { ...state, ...fields }
      for (const subscriber of subscribers) subscriber()
    }

    /** @param {Run} run */
    function withOutcome(run) {
      const id = run.worktree ?? run.id
      return outcomes.has(id) && outcomes.get(id) !== run.outcome ? { ...run, outcome: outcomes.get(id) } : run
    }

    function draw() {
      clearTimeout(timer)
      timer = undefined
      if (!listed) return
      const runs = new Map([...listed, ...pushed.values()].map(run => [run.id, withOutcome(run)]))
      /** @type {RunsState['sections']} */
      const sections = { needs: [], active: [], rest: [] }
      // A worktree is merged once, so only its latest run asks for that.
      const worktrees = new Set()
      for (const run of [...runs.values()].sort((a, b) => b.sentAt - a.sentAt)) {
        const awaitsMerge = isFinal(run) && run.outcome === 'unmerged' && !worktrees.has(run.worktree)
        worktrees.add(run.worktree)
        const needs = awaitsMerge || run.parked || run.state === 'needs_input'
        sections[needs ? 'needs' : isFinal(run) ? 'rest' : 'active'].push(run)
      }
      // A refusal no longer holds once the run's work has gone somewhere, such as by the command line.
      const results = new Map([...state.results].filter(([id, { error }]) =>
        !error || runs.get(id)?.outcome === state.runs?.get(id)?.outcome))
      update({ runs, sections, results })
    }

    /** @type {RunsStore['load']} */
    async function load(older) {
      if (older) limit *= 2
      const own = ++loads
      try {
        const { runs, more } = await call('runs/list', { limit })
        if (own !== loads) return
        listed = runs
        update({ more, problem: undefined })
        draw()
      } catch (error) {
        update({ problem: problemOf(error) })
      }
    }

    // What was pushed before a gap in the stream may be out of date, so it lasts only until the next listing.
    function startAfresh() {
      draw()
      listed = state.runs && [...state.runs.values()]
      pushed.clear()
      outcomes.clear()
      load()
    }

    /** @param {News} change */
    function hear(change) {
      if (change.topic === 'connected') return startAfresh()
      if (change.topic === 'runs') pushed.set(change.run.id, change.run)
      else if (change.topic === 'worktrees') outcomes.set(change.id, change.outcome)
      else return
      timer ??= setTimeout(draw, DRAW_MS)
    }

    /** @param {() => void} subscriber */
    function subscribe(subscriber) {
      subscribers.add(subscriber)
      return () => subscribers.delete(subscriber)
    }

    return {
      isFinal,
      load,
      latestOf(sessionId) {
        const { needs, active, rest } = state.sections
        /** @param {Run} run */
        const isOwn = run => run.sessionId === sessionId
        return needs.find(isOwn) ?? active.findLast(isOwn) ?? rest.find(isOwn)
      },
      start() {
        load()
        return listen(hear)
      },
      useRuns: select => React.useSyncExternalStore(subscribe, () => select(state)),
      open: opened => update({ opened }),
      put(run) {
        if (!pushed.has(run.id)) pushed.set(run.id, run)
        draw()
      },
      async act(ids, deed) {
        const { results } = await call('runs/act', { ids, deed })
        const others = [...state.results].filter(([id]) => !ids.includes(id))
        update({ results: new Map([...others, ...results.map(result => /** @type {const} */ ([result.id, result]))]) })
        // Resolving is a run of its own.
        if (state.opened === ids[0] && results[0]) update({ opened: results[0].id })
      },
    }
  },
}) })
