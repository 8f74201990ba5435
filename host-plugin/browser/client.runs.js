/** Gives runs their places in the window: an entry in the sidebar with its badge, a view, and a banner in the chat. */

/** @import { Component, RunsKit, SlotProps } from './types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.runs.js', factory: use => ({
  async mount(ctx, base, locale, guard) {
    const ID = 'dsh-baton'
    const [store, parts, list, detail, diff, request, banner] = await Promise.all([
      use.async('./client.runs-store.js'),
      use.async('./client.runs-parts.js'),
      use.async('./client.runs-list.js'),
      use.async('./client.runs-detail.js'),
      use.async('./client.runs-diff.js'),
      use.async('./client.runs-request.js'),
      use.async('./client.runs-banner.js'),
    ])
    const stored = { ...base, ...store.create(base) }
    /** @type {RunsKit} */
    const kit = {
      ...stored,
      ...parts.create(stored),
      show(id) {
        stored.open(id)
        ctx.layout.selectPanel(ID)
      },
      async openChat(sessionId, isArchived) {
        // Harness leaves an archived session as soon as it is opened.
        if (isArchived) await ctx.uiWorkspace.unarchiveSession(sessionId)
        ctx.uiWorkspace.openSession(sessionId)
      },
    }
    const { React, h, t, useRuns, Alert, Boundary, RunsIcon } = kit
    const List = list.create(kit)
    const Detail = detail.create(kit, { Changes: diff.create(kit), Request: request.create(kit) })
    ctx.effect(kit.start)

    // A chat that was opened during an engine's turn has no more of it. The host announces the session again once the
    // engine has let go, and the chat is then read afresh.
    ctx.inject(['remote', 'sessions'], ctx => {
      ctx.remote.$on('api-session/added', guard(({ sessionId }) => {
        const run = kit.latestOf(sessionId)
        if (run && run.backend !== 'host') ctx.sessions.binding(sessionId)?.session.resync().catch(() => {})
      }, undefined))
    })

    /** @param {SlotProps} props */
    function View(props) {
      const run = useRuns(({ runs, opened = '' }) => runs?.get(opened))
      const connected = kit.useConnected()
      kit.useLive()
      // The sidebar's entry always leads to the list.
      React.useEffect(() => () => kit.open(), [])
      return h('div', { key: run?.id, className: 'baton-view' },
        h('section', { className: 'baton', 'aria-label': t('runs') },
          !connected && h(Alert, { problem: { code: 'not-live' } }),
          run ? h(Detail, { ...props, run }) : h(List, null)))
    }

    function Badge() {
      const count = useRuns(({ sections }) => sections.needs.length)
      return count > 0 && h('span', { className: 'baton-badge' }, count > 99 ? '99+' : count)
    }

    let hasBadgeSlot = false
    /** @param {{ size: number }} props */
    const Icon = ({ size }) =>
      h('span', { className: 'baton-icon' }, h(RunsIcon, { size }), !hasBadgeSlot && h(Badge, null))

    /**
     * @param {string} name
     * @param {object} options
     * @param {Component<any>} view
     */
    const register = (name, options, view) => ctx.slots.register({ name, locale, ...options }, view)
    /** @type {typeof register} */
    const fill = (name, options, view) => ctx.slots.inject(name, () => register(name, options, view))

    // Only newer Harnesses have this slot.
    ctx.slots.inject('sidebar.panellist.trailing', () => {
      hasBadgeSlot = true
      return register('sidebar.panellist.trailing', { id: ID }, Badge)
    })
    fill('main', { key: ID }, props => h(Boundary, null, h(View, props)))
    fill('sidebar.panellist', { id: ID, order: 20, label: guard(() => t('runs'), 'Runs') }, Icon)
    fill('conversation.input.dock', { id: ID, order: 5 }, banner.create(kit))
  },
}) })
