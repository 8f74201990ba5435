/** Says who sent a message, above each one that came through dsh-baton. It is drawn from the session's own log. */

/** @import { Translate } from './types.js' */

/**
 * @typedef {{ type: string, seq: number, surfaceOp?: unknown,
 *   data: { id: string, source?: { baton?: { sender?: unknown, edited?: boolean } } } }} SessionEvent
 * @typedef {{ seq: number, sender: string, edited?: boolean }} Caption
 * @typedef {{ key: string, id: string, state?: Caption, start: { location: unknown } }} Match
 */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.caption.js', factory: use => ({
  mount(ctx, locale, guard) {
    const h = use('react').createElement
    const kind = 'dsh-baton-sender'
    const slot = 'conversation.chat.node'
    const style = {
      color: 'var(--dsw-alias-label-tertiary)',
      fontSize: 12,
      lineHeight: '18px',
      textAlign: 'end',
      overflowWrap: 'anywhere',
    }

    /** @param {SessionEvent} event */
    function senderOf({ type, surfaceOp, data }) {
      const sender = type === 'user/message' && surfaceOp === 'append' && data.source?.baton?.sender
      return typeof sender === 'string' ? sender : undefined
    }

    /** @param {{ node: { data: Caption }, t: Translate }} props */
    const View = ({ node: { data }, t }) =>
      h('div', { style }, t(data.edited ? 'caption.edited' : 'caption', { sender: data.sender }))

    ctx.slots.inject(slot, () => ctx.slots.register({ name: slot, key: kind, locale }, View))

    /** @param {SessionEvent} event */
    const match = event => senderOf(event) ? { id: event.data.id, role: 'start' } : null
    /** @type {(context: unknown, match: { event: SessionEvent }) => Partial<Caption>} */
    const start = (_, { event }) =>
      ({ seq: event.seq, sender: senderOf(event), edited: event.data.source?.baton?.edited })
    /** @type {(match: Match) => Partial<Caption> | undefined} */
    const update = match => match.state
    /** @param {Match} match */
    const buildViewNode = ({ key, id, state, start }) => !state?.sender ? null : {
      key,
      id,
      kind,
      target: 'chat',
      visibility: 'visible',
      // With the user's own input, it stays in view when a finished turn folds.
      groupTree: 'input',
      anchorSeq: state.seq - 0.1,
      location: start.location,
      data: state,
    }
    ctx.uiConversation.events.register({
      kind,
      target: 'chat',
      match: guard(match, null),
      start: guard(start, {}),
      update: guard(update, {}),
      buildViewNode: guard(buildViewNode, null),
    })
  },
}) })
