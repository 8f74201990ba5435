/**
 * The browser half's entry. A fault in this file would replace Harness's whole app with an error, whereas one inside
 * a nested `inject` costs only that part. So everything else is loaded there.
 */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', factory: use => ({
  apply(root) {
    const locale = 'dsh-baton'
    /**
     * Harness calls labels and a chat's definitions outside React, where one exception blanks the page or transcript.
     * @type {import('./types.js').Guard}
     */
    const guard = (callback, fallback) => (...args) => {
      try {
        return callback(...args)
      } catch {
        return fallback
      }
    }
    root.inject(['locale', 'slots'], async ctx => {
      const { en, zh } = await use.async('./client.words.js')
      ctx.effect(() => ctx.locale.register(locale, { en, zh }))
      ctx.inject(['uiConversation'], async ctx => (await use.async('./client.caption.js')).mount(ctx, locale, guard))
      ctx.inject([], async ctx => (await use.async('./client.page.js')).mount(ctx, locale, guard))
    })
  },
}) })
