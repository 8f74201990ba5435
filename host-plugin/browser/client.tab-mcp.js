/** The MCP tab. */

/** @import { Handshake, Server } from '../panel/types.js' */
/** @import { Tone } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.tab-mcp.js', factory: () => ({
  create({ React, h, t, call, count, empty, loaded, note, useAction, useQuery, wording, ...parts }) {
    const { Alert, Button, Masked, More, Row, Tag, Toggle } = parts
    /** @type {Partial<Record<Server['status'], Tone>>} */
    const TONES = {
      connected: 'success', starting: 'info', retrying: 'warning', waiting: 'warning', unreachable: 'danger',
      failed: 'danger',
    }

    /** @param {{ tools: string[], summary: string }} props */
    const Tools = ({ tools, summary }) => tools.length === 0 ? note(summary) : h(More, { summary },
      h('div', { className: 'baton-chips' }, tools.map((tool, key) => h('code', { key }, tool))))

    /** @param {{ server: Server, reload(): Promise<void> }} props */
    function ServerRow({ server, reload }) {
      const { id, name, status, keys, tools, locked } = server
      const switching = useAction()
      const probing = useAction()
      const revealing = useAction()
      const [handshake, setHandshake] = React.useState(/** @type {Handshake | undefined} */ (undefined))
      const probe = () => probing.run(async () => {
        setHandshake(undefined)
        setHandshake(await call('mcp/probe', { id }))
      })
      /** @param {boolean} enabled */
      const change = enabled => call('mcp/switch', { id, enabled }).finally(reload)
      const isRepeated = probing.problem && server.problem && wording(probing.problem) === wording(server.problem)

      return h(Row, {
        name,
        title: name,
        dim: !server.enabled,
        problem: switching.problem ?? revealing.problem,
        tags: [h(Tag, { tone: TONES[status] }, t(`mcp.${status}`))],
        controls: [
          h(Button, { label: t(probing.busy ? 'mcp.probing' : 'mcp.probe'), name, busy: probing.busy, onClick: probe }),
          !locked && h(Toggle, { label: name, checked: server.enabled, action: switching, change }),
        ],
      },
      h(Masked, { text: server.target, name, action: revealing, reveal: () => call('mcp/reveal', { id }) }),
      note(
        server.transport,
        keys.length > 0 && t(server.transport === 'stdio' ? 'mcp.env' : 'mcp.headers', { keys: keys.join(', ') }),
        locked && t(`mcp.locked.${locked}`, { preset: server.preset ?? '' })),
      tools.length > 0 && h(Tools, { tools, summary: count('mcp.tools', tools.length) }),
      server.problem && !isRepeated && h('p', { className: 'baton-alert' }, wording(server.problem)),
      h('div', { role: 'status' }, handshake && h(Tools, {
        tools: handshake.tools,
        summary: t('mcp.answered', {
          server: handshake.server || name,
          ms: handshake.ms,
          tools: count('mcp.tools', handshake.tools.length),
        }),
      })),
      h(Alert, { problem: probing.problem }))
    }

    return function McpTab() {
      const query = useQuery('mcp/list', {})
      return loaded(query, ({ servers }) => servers.length === 0 ? empty(t('mcp.empty')) :
        h('ul', { className: 'baton-cards' },
          servers.map(server => h(ServerRow, { key: server.id, server, reload: query.reload }))))
    }
  },
}) })
