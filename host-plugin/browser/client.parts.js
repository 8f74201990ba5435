/** The pieces that the tabs are made of. Only this file knows Harness's own controls. */

/** @import { Child, Controls, Parts } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.parts.js', factory: use => ({
  create(t) {
    const { createElement: h, Component, Fragment, useEffect, useRef, useState } = use('react')

    /** @type {Controls} Harness does not promise to keep its controls, so each has a plain stand-in. */
    const native = {
      Switch: ({ checked, label, onChange }) => h('input', {
        type: 'checkbox', role: 'switch', checked, 'aria-label': label, onChange: () => onChange(!checked),
      }),
      Button: props => h('button', props),
      Tag: props => h('span', props),
      IconSearchOutlineRegular: () => null,
      IconChecklistOutlineRegular: () => '☰',
      DiffBlock: ({ diffs }) => diffs.map(({ path, oldText, newText }) =>
        h('pre', { key: path }, `${path}\n`, h('del', null, oldText), h('ins', null, newText))),
      ...use('@deepseek-ai/dsh-client-ui-primitives'),
    }

    // A busy control is not `disabled`, which would drop the keyboard's focus.
    /** @type {Parts['Button']} */
    const Button = ({ label, name, primary, busy, onClick }) => h(native.Button, {
      variant: primary ? 'primary' : 'outline',
      size: 'sm',
      'aria-label': name && `${label} ${name}`,
      'aria-busy': busy,
      onClick,
    }, label)

    // It moves only once the host has done the work, which may have to wait its turn.
    /** @type {Parts['Toggle']} */
    const Toggle = ({ checked, label, action, change }) =>
      h('span', { className: 'baton-toggle', 'aria-busy': action.busy },
        action.busy && h('span', { className: 'baton-note' }, t('switching')),
        h(native.Switch, { checked, label, onChange: on => action.run(() => change(on)) }))

    /** @type {Parts['Masked']} */
    function Masked({ text, name, action, reveal }) {
      const [written, show] = useState(/** @type {string | undefined} */ (undefined))
      useEffect(() => show(undefined), [text])
      const label = t(written === undefined ? 'reveal' : 'conceal')
      const onClick = () => action.run(async () => show(written === undefined ? (await reveal()).text : undefined))
      return h('p', null,
        h('code', { className: 'baton-code' }, written ?? text),
        text.includes('•••') &&
          h('button', { type: 'button', className: 'baton-link', 'aria-label': `${label} ${name}`, onClick }, label))
    }

    /** @type {Parts['Search']} */
    const Search = ({ value, label, onChange }) => h('label', { className: 'baton-search' },
      h(native.IconSearchOutlineRegular, { size: 16 }),
      h('input', {
        type: 'search',
        value,
        placeholder: label,
        'aria-label': label,
        onChange: (/** @type {{ target: HTMLInputElement }} */ event) => onChange(event.target.value),
      }))

    /** @type {Parts['wording']} */
    const wording = problem => t(`error.${problem.code}`, problem.detail)

    /** @type {Parts['Alert']} */
    const Alert = ({ problem }) => problem && h('p', { className: 'baton-alert', role: 'alert' }, wording(problem))

    class Boundary extends Component {
      state = { cause: '' }

      /** @param {unknown} error */
      static getDerivedStateFromError(error) {
        return { cause: String(error) }
      }

      render() {
        return this.state.cause ? h(Alert, { problem: { code: 'failed', detail: this.state } }) : this.props.children
      }
    }

    /** @type {Parts['Diff']} */
    function Diff({ hunks }) {
      const names = ['codeLabel', 'wrapLabel', 'unwrapLabel', 'copy', 'copied', 'collapse']
      /** @param {number} n */
      const expand = n => t('diff.expand', { n })
      const words = Object.fromEntries(names.map(name => [name, t(`diff.${name}`)]))
      const labels = { ...words, collapseAria: words.collapse, expand, expandAria: expand }
      return h(native.DiffBlock, { diffs: hunks, maxLines: 400, labels })
    }

    /** @type {Parts['Refused']} */
    function Refused({ problem }) {
      const box = useRef(/** @type {HTMLElement | null} */ (null))
      useEffect(() => void box.current?.scrollIntoView({ block: 'nearest' }), [problem])
      return problem && h('div', { ref: box, className: 'baton-refused' }, h(Alert, { problem }))
    }

    // The tags have a parent of their own, or a change in their number would remake the controls and drop the focus.
    /** @type {Parts['Row']} */
    const Row = ({ title, tags = [], controls = [], name, dim, problem, children }) =>
      h('li', { className: 'baton-row', 'aria-label': name, 'data-dim': dim || undefined },
        h('div', { className: 'baton-head' },
          h('span', { className: 'baton-title', title: name }, title),
          h(Fragment, null, ...tags),
          h('span', { className: 'baton-controls' }, ...controls)),
        children,
        h(Refused, { problem }))

    /** @type {Parts['More']} */
    function More({ summary, initiallyOpen = false, children }) {
      const [open, setOpen] = useState(initiallyOpen)
      /** @param {{ currentTarget: HTMLDetailsElement }} event */
      const onToggle = event => setOpen(event.currentTarget.open)
      return h('details', { className: 'baton-more', open, onToggle }, h('summary', null, summary), open && children)
    }

    /** @type {Parts['loaded']} */
    function loaded({ data, problem, reload }, render) {
      const loading = !data && !problem
      return h(Fragment, null,
        problem && h('div', { className: 'baton-line' },
          h(Alert, { problem }), h(Button, { label: t('retry'), onClick: reload })),
        loading && h('div', { className: 'baton-loading', role: 'status', 'aria-label': t('loading') },
          h('i'), h('i'), h('i')),
        data && render(data))
    }

    /** @type {Parts['note']} */
    function note(...facts) {
      /** @type {Child[]} */
      const known = facts.filter(Boolean)
      const separated = known.flatMap(fact => [' · ', fact]).slice(1)
      return known.length > 0 && h('p', { className: 'baton-note' }, ...separated)
    }

    /** @type {Parts['number']} */
    const number = (value, options) => value.toLocaleString(t('language'), options)

    return {
      h,
      Alert,
      Boundary,
      Button,
      Diff,
      Masked,
      More,
      Refused,
      Row,
      RunsIcon: native.IconChecklistOutlineRegular,
      Search,
      Tag: props => h(native.Tag, { ...props, tone: props.tone ?? 'neutral' }),
      Toggle,
      loaded,
      note,
      number,
      wording,
      empty: text => h('p', { className: 'baton-empty' }, text),
      count: (key, n) => t(n === 1 ? `${key}.one` : key, { n: number(n) }),
    }
  },
}) })
