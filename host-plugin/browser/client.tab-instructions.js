/** The AGENTS.md tab. */

/** @import { Candidate, Chain } from '../panel/types.js' */
/** @import { Tone } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.tab-instructions.js', factory: () => ({
  create({ React, h, t, call, empty, loaded, note, number, useAction, useQuery, Button, More, Row, Tag }) {
    /** @type {Partial<Record<Candidate['fate'], Tone>>} */
    const TONES = {
      loaded: 'success', truncated: 'warning', omitted: 'warning', oversize: 'danger', unreadable: 'danger',
    }

    /** @typedef {{ text: string, version: string }} Draft */
    /** @type {Map<string, Draft | undefined>} By path. Neither Escape nor a reload may lose what was typed. */
    const drafts = new Map()
    const STORED = 'dsh-baton.draft.'

    /**
     * @param {string} path
     * @returns {Draft | undefined}
     */
    const draftOf = path => drafts.get(path) ?? JSON.parse(localStorage.getItem(STORED + path) ?? 'null') ?? undefined

    /**
     * @param {string} path
     * @param {Draft} [draft]
     */
    function store(path, draft) {
      drafts.set(path, draft)
      localStorage.removeItem(STORED + path)
      try {
        if (draft) localStorage.setItem(STORED + path, JSON.stringify(draft))
      } catch {
        // With the browser's storage full, the draft lasts only until a reload.
      }
    }

    /** @param {number} n */
    const size = n => t('instructions.bytes', { n: number(n) })

    /** @param {{ file: Candidate, sessionId: string, reload(): Promise<void> }} props */
    function FileRow({ file, sessionId, reload }) {
      const { path, label, fate, bytes, kept, original } = file
      const action = useAction()
      const [draft, show] = React.useState(() => draftOf(path))
      const [onDisk, setOnDisk] = React.useState(/** @type {Draft | undefined} */ (undefined))
      const controls = React.useRef(/** @type {HTMLElement | null} */ (null))

      /** @param {Draft} next */
      function keep(next) {
        store(path, next)
        show(next)
      }
      function close() {
        store(path, undefined)
        show(undefined)
        setOnDisk(undefined)
        controls.current?.querySelector('button')?.focus()
      }
      const read = () => call('instructions/read', { sessionId, path })
      const open = () => action.run(async () => show(await read()))
      const cancel = () => action.run(async () => close())
      /** @param {Draft} [over] The text on disk that the user has seen. */
      const save = (over = draft) => draft && over && action.run(async () => {
        try {
          await call('instructions/save', { sessionId, path, ...draft, version: over.version })
        } catch (problem) {
          // Once the newer text has been shown, the user may choose to replace it.
          if (Object(problem).code === 'changed') setOnDisk(await read())
          throw problem
        }
        await reload()
        close()
      })
      /** @param {KeyboardEvent} event */
      function onKeyDown(event) {
        if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return
        event.preventDefault()
        save()
      }

      const verb = draft ? 'cancel' : fate === 'missing' ? 'instructions.create' : 'instructions.edit'
      return h(Row, {
        name: label,
        title: label,
        dim: fate === 'missing' && !draft,
        problem: action.problem,
        tags: [h(Tag, { tone: TONES[fate] }, t(`instructions.${fate}`))],
        controls: [
          note(
            original && t('instructions.repeats', { original }),
            bytes !== undefined && (kept === undefined ? size(bytes) : `${number(kept)} / ${size(bytes)}`)),
          h('span', { ref: controls }, h(Button, { label: t(verb), name: label, onClick: draft ? cancel : open })),
        ],
      },
      draft && h('div', { className: 'baton-editor' },
        h('textarea', {
          value: draft.text,
          'aria-label': label,
          autoFocus: !draftOf(path),
          spellCheck: false,
          readOnly: action.busy,
          onKeyDown,
          /** @param {{ target: HTMLTextAreaElement }} event */
          onChange: event => keep({ ...draft, text: event.target.value }),
        }),
        // Save never turns into Replace, or a second Enter would overwrite text that nobody has read.
        h(Button, { label: t('instructions.save'), primary: true, busy: action.busy, onClick: () => save() }),
        onDisk && note(t('instructions.on-disk')),
        onDisk && h('pre', { tabIndex: 0 }, onDisk.text),
        onDisk && h(Button, { label: t('instructions.overwrite'), busy: action.busy, onClick: () => save(onDisk) })))
    }

    /** @param {{ chain: Chain }} props */
    function Budget({ chain: { used, budget, split, files } }) {
      const over = files.some(({ fate }) => fate === 'truncated' || fate === 'omitted')
      const amount = `${number(used)} / ${size(budget)}`
      return h('div', { className: 'baton-budget' },
        h('div', { className: 'baton-line' }, h('h3', null, t('instructions.budget')),
          note(split && t('instructions.split'), amount)),
        h('div', {
          role: 'meter',
          'aria-label': t('instructions.budget'),
          'aria-valuemax': budget,
          'aria-valuenow': used,
          'aria-valuetext': amount,
          'data-over': over || undefined,
        }, h('i', { style: { width: `${used && 100 * used / budget}%` } })))
    }

    /** @param {{ sessionId: string }} props */
    function Instructions({ sessionId }) {
      const query = useQuery('instructions/list', { sessionId })
      return loaded(query, ({ folder, preset, chain }) => !chain ? empty(t('instructions.no-loader', { preset })) :
        h(React.Fragment, null,
          h(Budget, { chain }),
          note(t('instructions.scope', { folder, preset })),
          !chain.text ? note(t('instructions.nothing')) :
            h(More, { summary: t('instructions.preview') }, h('pre', { tabIndex: 0 }, chain.text)),
          h('ul', { className: 'baton-table' },
            chain.files.map(file => h(FileRow, { key: file.path, file, sessionId, reload: query.reload })))))
    }

    return ({ sessionId }) => sessionId ? h(Instructions, { sessionId }) : empty(t('no-session'))
  },
}) })
