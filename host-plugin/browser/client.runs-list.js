/** Every run: what needs the person, what is in progress, then the rest, each by project and batch. */

/** @import { Run } from '../panel/types.js' */
/** @import { Section } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.runs-list.js', factory: () => ({
  create({ React, h, t, empty, isFinal, load, loaded, number, open, phaseOf, tagsOf, useAction, useRuns, ...parts }) {
    const { Alert, Button, DeedButton, Facts, Row, Warnings } = parts
    /** @type {Section[]} */
    const SECTIONS = ['needs', 'active', 'rest']
    const PAGE = 50
    /** The run that was last opened, whose row gets the focus back. */
    let visited = ''

    const RunRow = React.memo((/** @type {{ run: Run, language: string }} */ { run }) => {
      const { id, title, request } = run
      const action = useAction()
      const onClick = () => open(visited = id)
      const awaitsPerson = request || (isFinal(run) && run.outcome === 'unmerged')
      const activity = phaseOf(run) ?? run.recent.at(-1)
      return h(Row, {
        name: title,
        title: h('button', { type: 'button', className: 'baton-open', autoFocus: id === visited, onClick }, title),
        problem: action.problem,
        tags: tagsOf(run),
        controls: [
          !isFinal(run) && h(DeedButton, { runs: [run], deed: 'cancel', action, name: title }),
          awaitsPerson && h(Button, { label: t('runs.review'), name: title, onClick }),
        ],
      },
      h(Facts, { run }),
      !request && activity && h('code', { className: 'baton-activity' }, activity),
      request && h('div', { className: 'baton-request' }, h('b', null, t(`runs.${request.kind}`)), request.text),
      h(Warnings, { run }))
    })

    /** @param {{ runs: Run[], all: Run[] }} props `runs` are those of one project and batch, among `all` there are. */
    function Group({ runs, all }) {
      const { project, batch } = runs[0]
      const action = useAction()
      const members = batch ? all.filter(run => run.batch === batch) : []
      const unfinished = members.filter(run => !isFinal(run))
      const ready = batch ? runs.filter(run => run.state === 'completed' && run.outcome === 'unmerged') : []
      const progress = t('runs.batch', { n: members.length, done: members.length - unfinished.length })
      return h('div', { className: 'baton-stack' },
        h('div', { className: 'baton-line' },
          h('h3', { title: batch }, batch ? `${project} · ${progress}` : project),
          h('span', { className: 'baton-controls' },
            unfinished.length > 1 && runs.some(run => !isFinal(run) && !run.request) &&
              h(DeedButton, { runs: unfinished.toReversed(), deed: 'cancel', action, label: t('deed.cancel-all') }),
            ready.length > 1 &&
              h(DeedButton, { runs: ready, deed: 'merge', action, label: t('deed.merge-all', { n: ready.length }) }))),
        h(Alert, { problem: action.problem }),
        h('ul', { className: 'baton-table' },
          runs.map(run => h(RunRow, { key: run.id, run, language: t('language') }))))
    }

    /**
     * A project's single runs are parted at each of its batches, so that older ones do not bury it.
     * @param {Run[]} runs Newest first.
     */
    function grouped(runs) {
      /** @type {Map<string, string>} By project. */
      const lastBatch = new Map()
      return Map.groupBy(runs, ({ project, batch }) => {
        if (batch) lastBatch.set(project, batch)
        return [project, batch, lastBatch.get(project)].join(' ')
      })
    }

    /** @param {{ section: Section, runs: Run[], all: Run[], more: boolean }} props */
    function RunSection({ section, runs, all, more }) {
      const [limit, setLimit] = React.useState(() => PAGE + Math.max(runs.findIndex(run => run.id === visited), 0))
      const groups = grouped(runs.slice(0, limit))
      function showMore() {
        setLimit(limit * 2)
        if (more && limit * 2 > runs.length) load(true)
      }
      /** @param {Run[]} group A batch keeps the order of its tasks. */
      const ordered = group =>
        group[0].batch ? group.toSorted((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true })) : group
      return h('section', { className: 'baton-stack', 'aria-label': t(`runs.${section}`) },
        h('h2', null, t(`runs.${section}`), section !== 'rest' && h('span', null, number(runs.length))),
        [...groups].map(([key, group]) => h(Group, { key, runs: ordered(group), all })),
        (more || runs.length > limit) && h(Button, { label: t('runs.more'), onClick: showMore }))
    }

    return function List() {
      const { runs, sections, more, problem } = useRuns(state => state)
      React.useEffect(() => void (visited = ''), [])
      const all = SECTIONS.flatMap(section => sections[section])
      const shown = SECTIONS.filter(section => sections[section].length > 0 || (more && section === 'rest'))
      return h(React.Fragment, null,
        h('h1', null, t('runs')),
        loaded({ data: runs, problem, reload: () => load() }, () => all.length === 0 ? empty(t('runs.empty')) :
          shown.map(section =>
            h(RunSection, { key: section, section, runs: sections[section], all, more: more && section === 'rest' }))))
    }
  },
}) })
