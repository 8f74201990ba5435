/** Above the composer: that a session works in a worktree, what became of it, or that an engine is running it. */

/** @import { Run } from '../panel/types.js' */
/** @import { Child } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.runs-banner.js', factory: () => ({
  create({ h, t, isFinal, latestOf, show, useQuery, useRuns, Button }) {
    /** Harness takes a turn that is going on in another process for one that has crashed. */
    const NO_CRASH = '[data-chat-flow-kind=turn-error] { display: none }'

    /** @type {(text: string, ...rest: Child[]) => Child} */
    const banner = (text, ...rest) =>
      h('aside', { className: 'baton baton-banner', 'aria-label': t('runs') }, h('p', null, text), ...rest)

    /** @param {{ cwd: string, run?: Run }} props */
    function Worktree({ cwd, run }) {
      const { project, outcome = 'gone' } = useQuery('worktrees/at', { cwd }).data?.worktree ?? {}
      return project && banner(t(`banner.${outcome}`, { project }),
        run && h(Button, { label: t('runs.review'), onClick: () => show(run.id) }))
    }

    return function Banner({ sessionId, useSessions }) {
      const cwd = useSessions(({ byId }) => byId[sessionId]?.cwd)
      const run = useRuns(() => latestOf(sessionId))
      if (run && !isFinal(run) && run.backend !== 'host') {
        return banner(run.request ? `${t(`runs.${run.request.kind}`)}: ${run.request.text}` : t('banner.engine'),
          h(Button, { label: t(run.request ? 'runs.review' : 'banner.watch'), onClick: () => show(run.id) }),
          h('style', null, NO_CRASH))
      }
      return cwd?.includes('worktrees') && h(Worktree, { key: cwd, cwd, run })
    }
  },
}) })
