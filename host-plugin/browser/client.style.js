/** The page's styles. Colours and radii are Harness's tokens, so the dark theme needs no rule of its own. */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.style.js', factory: () => ({ css: `
.baton {
  --baton-focus: var(--dsw-focus-ring-color, var(--dsw-alias-state-business-primary));
  --baton-hairline: .5px solid var(--dsw-alias-border-l2);
  max-width: 760px;
  color: var(--dsw-alias-label-primary);
}
.baton, #baton-panel, .baton-group, .baton-cards, .baton-row, .baton-editor, .baton-budget, .baton-loading {
  display: flex; flex-direction: column; gap: 12px; min-width: 0;
}
:where(.baton) :is(h2, h3, p, ul, pre) { margin: 0 }
.baton h2 { font-size: 18px; font-weight: 600 }
.baton h3 { font-size: 14px; font-weight: 400; line-height: 22px; overflow-wrap: anywhere }
.baton :is(code, pre, textarea) { font: 12px/18px var(--ds-font-family-code); overflow-wrap: anywhere }
.baton :is([role=tab], summary, pre, .baton-link, .baton-open, .baton-text):focus-visible {
  outline: var(--dsw-focus-ring-width) solid var(--baton-focus); outline-offset: 2px; border-radius: 2px;
}
.baton [aria-busy=true], .baton [aria-busy=true] * { cursor: progress }
.baton-intro, .baton-empty { color: var(--dsw-alias-label-tertiary); font-size: 13px; overflow-wrap: anywhere }
.baton-empty { line-height: 20px }

.baton-tabs { display: flex; flex-wrap: wrap; gap: 0 22px; margin-top: 2px; border-bottom: var(--baton-hairline) }
.baton-tabs button {
  position: relative; padding: 7px 1px 9px; border: 0; background: none; cursor: pointer; white-space: nowrap;
  color: var(--dsw-alias-label-tertiary); font: inherit; font-size: 13px; line-height: 20px;
}
.baton-tabs button:is(:hover, [aria-selected=true]) { color: var(--dsw-alias-label-primary) }
.baton-tabs [aria-selected=true]::after {
  content: ''; position: absolute; inset: auto 0 -1px; height: 2px;
  border-radius: 2px 2px 0 0; background: currentColor;
}
#baton-panel { padding-top: 2px }
#baton-panel > button { align-self: flex-start }

.baton-cards, .baton-table { padding: 0; list-style: none }
.baton-cards, .baton-loading { gap: 10px }
.baton-cards > li, .baton-table, .baton-loading i {
  border: .5px solid var(--dsw-alias-settings-card-stroke); border-radius: var(--dsw-radius-xl);
  background: var(--dsw-alias-settings-card-fill);
}
.baton-long > li { content-visibility: auto; contain-intrinsic-size: auto 60px }
.baton-row { gap: 2px; padding: 10px 14px 12px }
.baton-table > li { padding-block: 8px }
.baton-table > li + li { border-top: var(--baton-hairline) }
.baton-head, .baton-line, .baton-controls { display: flex; align-items: center; gap: 8px; min-width: 0 }
.baton-head { flex-wrap: wrap; row-gap: 4px; min-height: 28px }
.baton-line { flex-wrap: wrap; row-gap: 2px }
.baton-line > :last-child { margin-inline-start: auto }
.baton-controls { flex-wrap: wrap; justify-content: flex-end; gap: 4px 10px; margin-inline-start: auto }
.baton-toggle { display: flex; align-items: center; gap: 8px }
.baton-link {
  padding: 0; border: 0; background: none; cursor: pointer;
  color: var(--dsw-alias-state-business-primary); font: inherit; font-size: 12px;
}
code + .baton-link { margin-inline-start: 8px }
.baton-title { min-width: 0; font-size: 14px; font-weight: 500; overflow-wrap: anywhere }
.baton-table .baton-title { font-size: 13px }
.baton-row[data-dim] :is(.baton-title, .baton-code, .baton-description) { color: var(--dsw-alias-label-tertiary) }
.baton-group { gap: 2px }
.baton-group > :is(ul, .baton-alert, .baton-empty) { margin-top: 8px }
.baton-group + .baton-group { margin-top: 8px }

.baton-note, .baton-description, .baton-more, .baton-alert, .baton-request {
  color: var(--dsw-alias-label-tertiary); font-size: 12px; line-height: 18px; overflow-wrap: anywhere;
}
.baton-note code { font-size: 11px }
.baton-code, .baton-description, .baton-more code { color: var(--dsw-alias-label-secondary) }
.baton-code { white-space: pre-wrap }
.baton-description { display: -webkit-box; overflow: hidden; -webkit-box-orient: vertical; -webkit-line-clamp: 2 }
.baton-chips { display: flex; flex-wrap: wrap; gap: 4px }
.baton-chip, .baton-chips code {
  padding: 1px 6px; border-radius: var(--dsw-radius-xs);
  background: var(--dsw-alias-bg-module-platform); color: var(--dsw-alias-label-secondary);
}
.baton-more summary { width: fit-content; cursor: pointer; list-style: none }
.baton-more summary:hover { color: var(--dsw-alias-label-primary) }
.baton-more summary::after {
  content: ''; display: inline-block; width: 4px; height: 4px; margin: 0 0 2px 6px;
  border: solid; border-width: 0 1px 1px 0; rotate: -45deg;
}
.baton-more[open] summary { margin-bottom: 6px }
.baton-more[open] summary::after { rotate: 45deg }
#baton-panel > .baton-more summary { color: var(--dsw-alias-state-business-primary) }
#baton-panel > .baton-budget ~ :is(.baton-note, .baton-more) { margin-top: -6px }

.baton-alert, .baton-request, .baton pre {
  padding: 8px 10px; border-radius: var(--dsw-radius-md); white-space: pre-wrap;
}
.baton-alert {
  color: var(--dsw-alias-state-error-primary);
  background: color-mix(in srgb, var(--dsw-alias-state-error-primary) 8%, transparent);
}
.baton-request {
  color: var(--dsw-alias-label-secondary);
  background: color-mix(in srgb, var(--dsw-alias-state-warn-primary) 10%, transparent);
}
.baton-request b { display: block; color: var(--dsw-alias-label-primary); font-weight: 500 }
.baton-row > :is(.baton-alert, .baton-refused, .baton-request, .baton-editor) { margin-top: 6px }
.baton pre {
  max-height: 320px; overflow: auto;
  background: var(--dsw-alias-bg-module-platform); color: var(--dsw-alias-label-secondary);
}

.baton-search { position: relative; display: flex; align-items: center; color: var(--dsw-alias-label-tertiary) }
.baton-search svg { position: absolute; left: 12px; pointer-events: none }
.baton-search input, .baton textarea {
  box-sizing: border-box; width: 100%; outline: none; color: var(--dsw-alias-label-primary);
  border: .5px solid var(--dsw-alias-border-l4); border-radius: var(--dsw-radius-md);
  background: var(--dsw-alias-bg-layer-1);
}
.baton-search input { height: 36px; padding: 0 12px 0 36px; font: inherit; font-size: 13px }
.baton-search input::placeholder { color: var(--dsw-alias-label-tertiary) }
.baton :is(input, textarea):focus-visible {
  border-color: var(--baton-focus); box-shadow: 0 0 0 2px color-mix(in srgb, var(--baton-focus) 18%, transparent);
}
.baton textarea { height: 220px; padding: 8px 10px; resize: vertical }
.baton-editor, .baton-budget { gap: 8px }
.baton-editor > button { align-self: flex-end }

.baton [role=meter] { height: 6px; overflow: hidden; border-radius: 3px; background: var(--dsw-alias-border-l2) }
.baton [role=meter] i { display: block; height: 100%; background: var(--dsw-alias-state-business-primary) }
.baton [role=meter][data-over] i { background: var(--dsw-alias-state-warn-primary) }

.baton-view { box-sizing: border-box; width: 100%; height: 100%; overflow: auto; scrollbar-gutter: stable }
.baton-view > .baton {
  max-width: 880px; gap: 20px; margin: 0 auto;
  padding: calc(28px + var(--dsh-frame-top-clearance, 0px)) clamp(16px, 4vw, 48px) 48px;
}
.baton-view h1 {
  margin: 0; outline: none; font-size: 20px; font-weight: 500; line-height: 28px; overflow-wrap: anywhere;
}
.baton-view h2 { font-size: 14px; font-weight: 500; line-height: 22px }
.baton-view h2 span { margin-inline-start: 6px; color: var(--dsw-alias-label-tertiary); font-weight: 400 }
.baton-view h3 { color: var(--dsw-alias-label-secondary); font-size: 12px }
.baton-stack { display: flex; flex-direction: column; gap: 8px; min-width: 0 }
.baton-stack > button, .baton-view > .baton > button { align-self: flex-start }
.baton-open {
  padding: 0; border: 0; background: none; color: inherit; font: inherit; text-align: start; cursor: pointer;
}
.baton-open:hover { text-decoration: underline }
.baton-activity {
  overflow: hidden; color: var(--dsw-alias-label-secondary); text-overflow: ellipsis; white-space: nowrap;
}
.baton-text {
  max-height: 420px; overflow: auto; font-size: 13px; line-height: 20px; white-space: pre-wrap; overflow-wrap: anywhere;
}
.baton-warning { color: var(--dsw-alias-label-secondary); font-size: 12px; line-height: 18px; overflow-wrap: anywhere }
.baton-warning::before { content: '●'; margin-inline-end: 6px; color: var(--dsw-alias-state-warn-primary) }
.baton-added { color: var(--dsw-alias-state-success-primary) }
.baton-deleted { color: var(--dsw-alias-state-error-primary) }
.baton-buttons { display: flex; flex-wrap: wrap; gap: 8px }
.baton-buttons:empty { display: none }
.baton-row > :is(.baton-buttons, pre) { margin-top: 6px }
.baton-files > li { padding-inline: 14px }
.baton-files summary { display: flex; align-items: center; gap: 8px; width: auto }
.baton-files summary code { flex: 1; min-width: 0; color: var(--dsw-alias-label-primary) }
.baton-files summary > span { flex: none }
.baton-files [data-diff] { margin: 0 0 6px }
.baton .baton-ask pre { max-height: none }
.baton-ask { padding: 12px 14px; font-size: 13px; line-height: 20px }
.baton-view .baton textarea { height: 72px; font: inherit; font-size: 13px; line-height: 20px }
.baton-view .baton-ask textarea { height: 38px }

.baton-icon { position: relative; display: flex }
.baton-badge {
  box-sizing: border-box; min-width: 14px; padding: 0 4px; border-radius: 7px; text-align: center;
  background: var(--dsw-alias-state-business-primary); color: #fff; font-size: 10px; line-height: 14px;
}
.baton-icon .baton-badge { position: absolute; top: -7px; inset-inline-start: 8px }
.baton-banner {
  box-sizing: border-box; flex-flow: row wrap; align-items: center; gap: 4px 8px;
  margin: 0 auto; padding: 6px 6px 6px 12px;
  width: calc(100% - 2 * var(--dsh-composer-side-clearance, 0px) - 4 * var(--dsh-composer-dock-inset, 0px));
  max-width: calc(var(--dsh-composer-card-max-width, 760px) - 4 * var(--dsh-composer-dock-inset, 0px));
  border: var(--baton-hairline); border-radius: var(--dsw-radius-md); background: var(--dsw-alias-bg-layer-1);
  font-size: 13px; line-height: 20px;
}
.baton-banner > p { flex: 1 1 220px; overflow-wrap: anywhere }

.baton-loading i { height: 64px; background: var(--dsw-alias-bg-skeleton) }
@media (prefers-reduced-motion: no-preference) { .baton-loading { animation: baton-pulse 1s infinite alternate } }
@keyframes baton-pulse { from { opacity: .3 } }
` }) })
