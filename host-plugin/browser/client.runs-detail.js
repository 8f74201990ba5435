/** One run in full, with all that a person can do about it. */

/** @import { Deed, Run, RunDetail } from '../panel/types.js' */
/** @import { Child } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.runs-detail.js', factory: () => ({
  create(kit, { Changes, Request }) {
    const { React, h, t, call, count, isFinal, latestOf, loaded, note, open, openChat, put } = kit
    const { useAction, useQuery, useRuns, Alert, Button, DeedButton, Facts, Refused, Warnings } = kit
    /** @type {Map<string, string>} Follow-ups that are being typed, by run. Leaving the view does not lose them. */
    const drafts = new Map()

    /** @type {(heading: string, ...children: Child[]) => Child} */
    const part = (heading, ...children) =>
      h('section', { className: 'baton-stack', 'aria-label': t(heading) }, h('h2', null, t(heading)), ...children)

    /** @param {string} content */
    const text = content => h('p', { className: 'baton-text', tabIndex: 0 }, content)

    /**
     * @param {Run} run
     * @returns {(Deed | 'cancel')[]}
     */
    function deedsFor(run) {
      if (!isFinal(run)) return ['cancel']
      if (run.outcome === 'unmerged') return ['merge', 'discard']
      const hasEdits = run.outcome ? run.outcome !== 'undone' : !run.worktree && run.changes?.count
      return hasEdits ? ['undo'] : []
    }

    /** @param {RunDetail['commands'][number] & { passed?: boolean }} command A check fails if any of a pipe does. */
    function Command({ command, exit, tail, passed }) {
      const hidesFailure = exit === 0 && !passed && /(?<!\|)\|(?!\|)/.test(command)
      const status = exit === undefined ? t('runs.no-exit') : t(hidesFailure ? 'runs.piped' : 'runs.exit', { exit })
      return h('div', { className: 'baton-stack' },
        h('div', { className: 'baton-line' }, h('code', { className: 'baton-code' }, command), note(status)),
        tail && h('pre', { tabIndex: 0 }, tail))
    }

    /** @param {{ id: string }} props */
    function FollowUp({ id }) {
      const action = useAction()
      const [message, setMessage] = React.useState(drafts.get(id) ?? '')
      const send = () => action.run(async () => {
        const { run } = await call('runs/send', { id, message })
        drafts.delete(id)
        put(run)
        open(run.id)
      })
      return part('runs.follow-up',
        h('textarea', {
          value: message,
          'aria-label': t('runs.follow-up'),
          readOnly: action.busy,
          /** @param {{ target: HTMLTextAreaElement }} event */
          onChange({ target }) {
            drafts.set(id, target.value)
            setMessage(target.value)
          },
          /** @param {KeyboardEvent} event */
          onKeyDown: event => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && send(),
        }),
        h(Button, { label: t('runs.send'), busy: action.busy, onClick: send }),
        h(Refused, { problem: action.problem }))
    }

    return function Detail({ run, useSessions, useWorkspaces }) {
      const { id, sessionId, state, phase, outcome, recent } = run
      const action = useAction()
      const query = useQuery('runs/read', { id }, [state, phase, run.request?.id, run.check?.attempts].join())
      const heading = React.useRef(/** @type {HTMLElement | null} */ (null))
      React.useEffect(() => heading.current?.focus(), [])
      const isArchived = useWorkspaces(({ archivedSessionIds }) => archivedSessionIds.includes(sessionId))
      // The chat would show a turn that is going on elsewhere as one that has crashed.
      const hasChat = useSessions(({ byId }) => sessionId in byId) && (run.backend === 'host' || isFinal(run))
      // A later run in the same worktree changes what a merge would bring. So does an undo, after its outcome shows.
      const latest = useRuns(() => latestOf(sessionId))
      const patchKey = [outcome, latest?.id, latest?.endedAt].join()
      const request = run.request?.id === query.data?.request?.id && query.data?.request

      return h(React.Fragment, null,
        h('button', { type: 'button', className: 'baton-link', onClick: () => open() }, `‹ ${t('runs.back')}`),
        h('header', { className: 'baton-stack' },
          h('div', { className: 'baton-head' },
            h('h1', { ref: heading, tabIndex: -1 }, run.title), ...kit.tagsOf(run)),
          h(Facts, { run, withProject: true }),
          note(h('code', null, id), query.data?.model, query.data?.permission, kit.phaseOf(run)),
          h('div', { className: 'baton-buttons' },
            deedsFor(run).map(deed =>
              h(DeedButton, { key: deed, runs: [run], deed, action, primary: deed === 'merge' })),
            hasChat && h(Button, {
              label: t(isArchived ? 'runs.archived-chat' : 'runs.chat'),
              onClick: () => action.run(() => openChat(sessionId, isArchived)),
            })),
          h(Alert, { problem: action.problem }),
          h(Warnings, { run })),
        request && h(Request, { key: request.id, id, request }),
        loaded(query, ({ message, reply, check, commands }) => h(React.Fragment, null,
          message && part('runs.message', text(message)),
          recent.length > 0 && part('runs.activity', h('pre', { tabIndex: 0 }, recent.join('\n'))),
          reply && part('runs.reply', text(reply)),
          check && part('runs.check', h(Command, check), note(count('runs.attempts', check.attempts))),
          isFinal(run) && commands.length > 0 && part('runs.commands', ...commands.map(each => h(Command, each))))),
        isFinal(run) && !action.busy && (run.worktree || !!run.changes?.count) &&
          part(outcome === 'unmerged' ? 'diff.unmerged' : 'diff.changes', h(Changes, { key: patchKey, run })),
        sessionId && h(FollowUp, { id }))
    }
  },
}) })
