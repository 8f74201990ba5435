/** The Runs tab. */

/** @import { Run } from '../panel/types.js' */
/** @import { TabProps, Tone } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.tab-runs.js', factory: () => ({
  create({ React, h, t, call, count, empty, loaded, note, number, useAction, useChanges, useQuery, ...parts }) {
    const { Button, More, Row, Tag } = parts
    const PAGE = 50
    const UNFINISHED = ['queued', 'running', 'waiting', 'needs_input']
    /** @type {Partial<Record<Run['state'], Tone>>} */
    const TONES = { running: 'info', waiting: 'info', needs_input: 'warning', completed: 'success', failed: 'danger' }

    /** @type {Record<string, Intl.DateTimeFormat>} By language: making one costs more than drawing a row. */
    const clocks = {}
    /** @param {number} time */
    function when(time) {
      const language = t('language')
      clocks[language] ??= new Intl.DateTimeFormat(language, {
        month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit',
      })
      return clocks[language].format(time)
    }

    /** @param {number} ms */
    function duration(ms) {
      const seconds = Math.max(1, Math.round(ms / 1000))
      const minutes = Math.floor(seconds / 60)
      return minutes ? t('runs.minutes', { minutes: number(minutes), seconds: seconds % 60 }) :
        t('runs.seconds', { seconds })
    }

    /** @param {NonNullable<Run['changes']>} changes */
    const Changes = ({ count: total, files }) => h(More, { summary: count('runs.files', total) },
      files.map(({ path, added, deleted }) =>
        h('div', { key: path, className: 'baton-line' }, h('code', null, path), note(`+${added} −${deleted}`))),
      total > files.length && note(t('runs.unlisted', { n: number(total - files.length) })))

    /** @param {{ run: Run } & TabProps} props */
    function RunRow({ run, openSession }) {
      const { id, state, request, changes, tokens, sentAt, endedAt } = run
      const action = useAction()
      const name = run.title ?? id
      const open = () => action.run(async () => openSession(run.sessionId))
      const cancel = () => action.run(() => call('runs/cancel', { id }))
      return h(Row, {
        name,
        title: name,
        problem: action.problem,
        tags: [h(Tag, { tone: TONES[state] }, t(run.parked ? 'runs.parked' : `runs.${state}`))],
        controls: [
          UNFINISHED.includes(state) && h(Button, { label: t('cancel'), name, busy: action.busy, onClick: cancel }),
          h(Button, { label: t('runs.open'), name, onClick: open }),
        ],
      },
      note(
        run.sender,
        run.folder,
        run.backend === 'headless' && t('runs.headless'),
        when(sentAt),
        endedAt && duration(endedAt - sentAt),
        tokens && t('runs.tokens', { n: number(tokens) })),
      request && h('div', { className: 'baton-request' }, h('b', null, t(`runs.${request.kind}`)), request.text),
      run.error && h('p', { className: 'baton-alert' }, run.error),
      !!changes?.count && h(Changes, changes))
    }

    return function RunsTab({ openSession }) {
      const [limit, setLimit] = React.useState(PAGE)
      const query = useQuery('runs/list', { limit })
      const [pushed, setPushed] = React.useState(/** @type {Record<string, Run>} */ ({}))
      useChanges(change => {
        if (change.topic === 'runs') setPushed(old => ({ ...old, [change.run.id]: change.run }))
        if (change.topic !== 'all') return
        // After a gap in the stream, a fresh list outranks what was pushed before it.
        query.reload().then(() =>
          setPushed(now => Object.fromEntries(Object.entries(now).filter(([id, run]) => run !== pushed[id]))))
      })

      return loaded(query, ({ runs, more }) => {
        const all = Object.values({ ...Object.fromEntries(runs.map(run => [run.id, run])), ...pushed })
        if (all.length === 0) return empty(t('runs.empty'))
        const shown = all.sort((a, b) => b.sentAt - a.sentAt).slice(0, limit)
        return h(React.Fragment, null,
          h('ul', { className: 'baton-cards baton-long' },
            shown.map(run => h(RunRow, { key: run.id, run, openSession }))),
          (more || all.length > limit) && h(Button, { label: t('runs.more'), onClick: () => setLimit(limit * 2) }))
      })
    }
  },
}) })
