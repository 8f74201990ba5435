/** The Hooks tab. */

/** @import { Hook, HookFile } from '../panel/types.js' */
/** @import { Tone } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.tab-hooks.js', factory: () => ({
  create({ h, t, call, empty, loaded, note, useAction, useQuery, Alert, Button, Masked, Row, Tag, Toggle }) {
    /** @type {Partial<Record<HookFile['bridge'], Tone>>} */
    const TONES = { active: 'success', stale: 'warning', stalled: 'warning' }

    /** @typedef {{ file: HookFile, sessionId?: string, reload(): Promise<void> }} FileProps */

    /** @param {FileProps & { hook: Hook }} props */
    function HookRow({ hook, file, sessionId, reload }) {
      const { id, event, matcher, command, locked } = hook
      const { path, version = '', bridge } = file
      const action = useAction()
      const revealing = useAction()
      const reveal = () => call('hooks/reveal', { sessionId, path, id })
      const name = `${event} ${command}`
      const switchable = !hook.enabled || (!locked && bridge !== 'off' && bridge !== 'unmounted')
      /** @param {boolean} enabled */
      const change = enabled => call('hooks/switch', { sessionId, path, version, id, enabled }).finally(reload)
      return h(Row, {
        name,
        title: event,
        dim: !hook.enabled,
        problem: action.problem ?? revealing.problem,
        tags: [matcher && h('code', { className: 'baton-chip', title: t('hooks.matcher') }, matcher)],
        controls: [switchable && h(Toggle, { label: name, checked: hook.enabled, action, change })],
      },
      h(Masked, { key: version, text: command, name, action: revealing, reveal }),
      note(locked && t(`hooks.locked.${locked}`)))
    }

    /** @param {FileProps} props */
    function FileGroup(props) {
      const { path, label, bridge, hooks, problem } = props.file
      const action = useAction()
      const restart = () => action.run(() => call('hooks/reload', { path }).finally(props.reload))
      return h('section', { className: 'baton-group', 'aria-label': label },
        h('div', { className: 'baton-line' },
          h('h3', null, label), h(Tag, { tone: TONES[bridge] }, t(`hooks.${bridge}`))),
        h('div', { className: 'baton-line' },
          note(t(`hooks.${bridge}.note`)),
          h('span', null,
            bridge === 'stale' && h(Button, { label: t('hooks.reload'), name: label, onClick: restart }))),
        h(Alert, { problem: action.problem ?? problem }),
        hooks.length === 0 ? !problem && empty(t('hooks.none')) :
          h('ul', { className: 'baton-table' }, hooks.map(hook => h(HookRow, { ...props, key: hook.id, hook }))))
    }

    return function HooksTab({ sessionId }) {
      const query = useQuery('hooks/list', { sessionId })
      return loaded(query, ({ files }) => files.length === 0 ? empty(t('hooks.empty')) :
        files.map(file => h(FileGroup, { key: file.path, file, sessionId, reload: query.reload })))
    }
  },
}) })
