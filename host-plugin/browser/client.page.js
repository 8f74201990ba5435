/** Puts together what every view is made of, and draws the Harness page in Settings with its tabs. */

/** @import { Kit, SlotProps } from './types.js' */

/** @typedef {SlotProps & { close(): void }} SectionProps */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.page.js', factory: use => ({
  async mount(ctx, locale, guard) {
    const TABS = ['mcp', 'skills', 'hooks', 'instructions', 'runs']
    const React = use('react')
    const t = ctx.locale.bind(locale)
    const [{ css }, data, parts, ...tabs] = await Promise.all([
      use.async('./client.style.js'),
      use.async('./client.data.js'),
      use.async('./client.parts.js'),
      ...TABS.map(tab => use.async(`./client.tab-${tab}.js`)),
    ])
    /** @type {Kit} */
    const kit = { React, t, ...data, ...parts.create(t) }
    const { h, Alert, Boundary } = kit
    ctx.effect(() => {
      const style = document.head.appendChild(Object.assign(document.createElement('style'), { textContent: css }))
      return () => style.remove()
    })
    ctx.effect(kit.connect)
    ctx.inject(['layout', 'uiWorkspace'], async ctx =>
      (await use.async('./client.runs.js')).mount(ctx, kit, locale, guard))
    const views = tabs.map(tab => tab.create(kit))

    /** @param {{ active: number, select(index: number): void }} props */
    function TabList({ active, select }) {
      /** @param {KeyboardEvent & { currentTarget: HTMLElement }} event */
      function onKeyDown(event) {
        const wanted = { ArrowLeft: active - 1, ArrowRight: active + 1, Home: 0, End: -1 }[event.key]
        if (wanted === undefined) return
        event.preventDefault()
        const index = (wanted + TABS.length) % TABS.length
        select(index)
        event.currentTarget.querySelectorAll('button')[index].focus()
      }
      return h('div', { className: 'baton-tabs', role: 'tablist', 'aria-label': t('title'), onKeyDown },
        TABS.map((tab, index) => h('button', {
          key: tab,
          id: `baton-tab-${tab}`,
          type: 'button',
          role: 'tab',
          'aria-selected': index === active,
          'aria-controls': 'baton-panel',
          tabIndex: index === active ? 0 : -1,
          onClick: () => select(index),
        }, t(tab))))
    }

    /** @param {SectionProps} props */
    function Page({ close, useSessions }) {
      const [active, select] = React.useState(0)
      const connected = kit.useConnected()
      const sessionId = useSessions(({ byId }) => Object.keys(byId).find(id => byId[id]?.retainedBy.mainView))
      function showRuns() {
        // First: on the Plugins page it goes back, which would leave the view again.
        close()
        ctx.get('layout')?.selectPanel('dsh-baton')
      }
      const tab = TABS[active]
      return h('section', { className: 'baton' },
        h('h2', null, t('title')),
        h('p', { className: 'baton-intro' }, t('intro')),
        h(TabList, { active, select }),
        !connected && h(Alert, { problem: { code: 'not-live' } }),
        h('div', { id: 'baton-panel', role: 'tabpanel', 'aria-labelledby': `baton-tab-${tab}` },
          h(Boundary, { key: `${tab} ${sessionId}` }, h(views[active], { sessionId, showRuns }))))
    }

    const label = guard(() => t('title'), 'Harness')
    const section = { name: 'settings.section', id: 'dsh-baton', order: 60, label, locale }
    ctx.slots.inject(section.name, () =>
      ctx.slots.register(section, (/** @type {SectionProps} */ props) => h(Boundary, null, h(Page, props))))
  },
}) })
