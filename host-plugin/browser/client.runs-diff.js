/** A run's patch: the list of its files, each of which is fetched and drawn once it is opened. */

/** @import { PatchedFile } from '../panel/types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.runs-diff.js', factory: () => ({
  create({ React, h, t, empty, loaded, note, useQuery, Button, Diff, Lines, More, Search }) {
    const PAGE = 100
    /** Up to so many files, there is no filter and each is open from the start. */
    const FEW = 5

    /** @param {{ id: string, path: string }} props */
    function FileDiff({ id, path }) {
      return loaded(useQuery('runs/file', { id, path }, ''), ({ facts, hunks, cut }) =>
        h('div', { className: 'baton-stack' },
          note(...facts),
          h(Diff, { hunks: hunks.map(({ line, ...texts }) => ({ path: `${path}:${line}`, ...texts })) }),
          cut && h('p', { className: 'baton-warning' }, t('diff.cut', { id }))))
    }

    /** @param {{ id: string, files: PatchedFile[] }} props */
    function Files({ id, files }) {
      const [search, setSearch] = React.useState('')
      const [limit, setLimit] = React.useState(PAGE)
      const found = files.filter(({ path }) => path.toLowerCase().includes(search.toLowerCase()))
      return h(React.Fragment, null,
        files.length > FEW && h(Search, { value: search, label: t('diff.search'), onChange: setSearch }),
        found.length > 0 && h('ul', { className: 'baton-table baton-files' }, found.slice(0, limit).map(file =>
          h('li', { key: file.path, 'aria-label': file.path }, h(More, {
            initiallyOpen: files.length <= FEW,
            summary: h(React.Fragment, null,
              h('code', null, file.path), file.binary ? h('span', null, t('diff.binary')) : h(Lines, file)),
          }, h(FileDiff, { id, path: file.path }))))),
        found.length > limit && h(Button, { label: t('runs.more'), onClick: () => setLimit(limit * 2) }))
    }

    return function Changes({ run: { id } }) {
      return loaded(useQuery('runs/files', { id }, ''), ({ files }) =>
        files.length === 0 ? empty(t('diff.none')) : h(Files, { id, files }))
    }
  },
}) })
