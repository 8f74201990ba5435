/** What a run's row, the opened run and the banner have in common. */

/** @import { Deed, Outcome, Run } from '../panel/types.js' */
/** @import { RunParts, Tone } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.runs-parts.js', factory: () => ({
  create({ React, h, t, act, call, count, isFinal, note, number, useAction, useRuns, Alert, Button, Tag }) {
    /** @type {Partial<Record<Run['state'] | Outcome, Tone>>} */
    const TONES = {
      running: 'info', waiting: 'info', needs_input: 'warning', completed: 'success', failed: 'danger',
      unmerged: 'warning', merged: 'success',
    }
    const PHASES = ['checking', 'merging', 'retrying']
    /** @type {Record<string, Deed[] | undefined>} What is left to do after each refusal. */
    const NEXT = {
      conflict: ['resolve'],
      check_failed: ['resolve', 'force-merge'],
      branch_changed: ['force-merge'],
      shared: ['force-undo'],
    }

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

    /** @param {{ since: number }} props */
    function Elapsed({ since }) {
      const [now, setNow] = React.useState(Date.now)
      React.useEffect(() => {
        const timer = setInterval(() => setNow(Date.now()), 1000)
        return () => clearInterval(timer)
      }, [])
      return duration(now - since)
    }

    /** @type {RunParts['tagsOf']} */
    function tagsOf(run) {
      const { state, phase, check, outcome } = run
      const step = state === 'running' && PHASES.find(name => phase?.startsWith(name))
      return [
        h(Tag, { tone: TONES[state] }, t(`runs.${run.parked ? 'parked' : step || state}`)),
        check?.passed !== undefined &&
          h(Tag, { tone: check.passed ? 'success' : 'danger' }, t(`runs.check-${check.passed ? 'passed' : 'failed'}`)),
        outcome && isFinal(run) && h(Tag, { tone: TONES[outcome] }, t(`runs.${outcome}`)),
      ]
    }

    /** @type {RunParts['phaseOf']} */
    function phaseOf({ phase }) {
      if (phase === 'waiting for the model') return t('runs.silent')
      return phase && !PHASES.includes(phase) ? phase : undefined
    }

    /** @type {RunParts['Facts']} */
    const Facts = ({ run: { sender, project, backend, state, sentAt, endedAt, tokens, changes }, withProject }) => note(
      sender,
      withProject && project,
      backend !== 'host' && t(`runs.${backend}`),
      when(sentAt),
      endedAt ? duration(endedAt - sentAt) : ['running', 'waiting'].includes(state) && h(Elapsed, { since: sentAt }),
      tokens && t('runs.tokens', { n: number(tokens) }),
      changes?.count && h('span', null, `${count('runs.files', changes.count)} `, h(Lines, changes)))

    /** @type {RunParts['Lines']} */
    const Lines = ({ added, deleted }) => h('span', null,
      h('span', { className: 'baton-added' }, `+${number(added)}`), ' ',
      h('span', { className: 'baton-deleted' }, `−${number(deleted)}`))

    /** @type {RunParts['DeedButton']} */
    function DeedButton({ runs, deed, action, label = t(`deed.${deed}`), name, primary }) {
      const ids = runs.map(run => run.id)
      const work = () => deed === 'cancel' ? Promise.all(ids.map(id => call('runs/cancel', { id }))) : act(ids, deed)
      return h(Button, { label, name, primary, busy: action.busy, onClick: () => action.run(work) })
    }

    /** @type {RunParts['Warnings']} */
    function Warnings({ run }) {
      const result = useRuns(({ results }) => results.get(run.id))
      const action = useAction()
      const { error, conflicts = [], notes = [] } = result ?? {}
      // Only a merge's conflict can go to the worker; an undo's has no worktree.
      const next = NEXT[error?.code ?? '']?.filter(deed => (deed === 'force-undo') !== (run.outcome === 'unmerged'))
      return h(React.Fragment, null,
        run.error && h('p', { className: 'baton-alert' }, run.error),
        [...run.warnings, ...notes].map(({ code, detail }, key) =>
          h('p', { key, className: 'baton-warning' }, t(`note.${code}`, detail))),
        error && h('p', { className: 'baton-alert', role: 'alert' }, t('deed.refused', { cause: error.message })),
        conflicts.map(({ path, hunk }, key) => h('pre', { key, tabIndex: 0 }, `${path}\n${hunk}`)),
        h('div', { className: 'baton-buttons' },
          next?.map(deed => h(DeedButton, { key: deed, runs: [run], deed, action }))),
        h(Alert, { problem: action.problem }))
    }

    return { phaseOf, tagsOf, DeedButton, Facts, Lines, Warnings }
  },
}) })
