/** What the browser half uses of Harness's page and of React, and what its own files give each other. Never loaded. */

/** @import { Request } from '../types.js' */
/** @import { Api, Change, Deed, Problem, Result, Run } from '../panel/types.js' */

/** @typedef {{ readonly element: unique symbol }} Element */
/** @typedef {Element | string | number | boolean | null | undefined | unknown[]} Child */
/**
 * @template Props
 * @typedef {(props: Props) => Child} Component
 */

/**
 * @typedef {object} React
 * @property {<Props>(type: string | Component<Props> | (new (props: Props) => object),
 *   props?: (NoInfer<Props> & { key?: string | number }) | null, ...children: Child[]) => Element} createElement
 * @property {Component<{}>} Fragment
 * @property {new (props: {}) => { props: { children?: Child } }} Component
 * @property {<T>(initial: T | (() => T)) => [T, (next: T | ((old: T) => T)) => void]} useState
 * @property {(effect: () => void | (() => unknown), inputs: unknown[]) => void} useEffect
 * @property {<T>(initial: T) => { current: T }} useRef
 * @property {<T>(subscribe: (changed: () => void) => () => unknown, read: () => T) => T} useSyncExternalStore
 * @property {<Props>(component: Component<Props>) => Component<Props>} memo
 */

/** @typedef {(key: string, blanks?: Problem['detail']) => string} Translate */

/**
 * @typedef {object} Controls Those of Harness's own that the page uses.
 * @property {Component<{ checked: boolean, label: string, onChange(checked: boolean): void }>} Switch
 * @property {Component<Record<string, unknown>>} Button
 * @property {Component<{ tone?: Tone }>} Tag
 * @property {Component<{ size: number }>} IconSearchOutlineRegular
 * @property {Component<{ size: number }>} IconChecklistOutlineRegular
 * @property {Component<{ diffs: Hunk[], maxLines: number, labels: object }>} DiffBlock
 */

/** @typedef {{ path: string, oldText: string, newText: string }} Hunk */
/** @typedef {Change | { topic: 'connected' | 'lost' | 'focus' }} News */
/** @typedef {'neutral' | 'success' | 'info' | 'warning' | 'danger'} Tone */

/**
 * @template T
 * @typedef {{ data?: T, problem?: Problem, reload(): Promise<void> }} Query
 */

/** @typedef {{ busy: boolean, problem?: Problem, run(work: () => Promise<unknown>): Promise<void> }} Action */

/**
 * @typedef {object} Data
 * @property {<Name extends keyof Api>(route: Name, body: Parameters<Api[Name]>[0]) =>
 *   Promise<ReturnType<Api[Name]>>} call Rejects with a `Problem`.
 * @property {<Name extends keyof Api>(route: Name, body: Parameters<Api[Name]>[0], version?: string) =>
 *   Query<ReturnType<Api[Name]>>} useQuery
 *   Asks again when `version` changes. With none: when the host reports a change to that tab, on reconnecting, and when
 *   the window regains the focus.
 * @property {() => Action} useAction
 * @property {(error: unknown) => Problem} problemOf
 * @property {() => () => void} connect Keeps the stream of changes open until the result is called.
 * @property {(listener: (change: News) => unknown) => () => unknown} listen
 * @property {() => void} useLive Has the stream carry each step of a run.
 * @property {() => boolean} useConnected
 */

/**
 * @typedef {object} Parts
 * @property {React['createElement']} h
 * @property {Component<{ label: string, name?: string, primary?: boolean, busy?: boolean, onClick(): void }>} Button
 * @property {Controls['Tag']} Tag
 * @property {Component<{ size: number }>} RunsIcon
 * @property {Component<{ hunks: Hunk[] }>} Diff
 * @property {new (props: {}) => object} Boundary A wall round its children's faults.
 * @property {Component<{ checked: boolean, label: string, action: Action,
 *   change(on: boolean): Promise<unknown> }>} Toggle
 * @property {Component<{ text: string, name: string, action: Action, reveal(): Promise<{ text: string }> }>} Masked
 * @property {Component<{ value: string, label: string, onChange(value: string): void }>} Search
 * @property {Component<{ title: Child, tags?: Child[], controls?: Child[], name: string, dim?: boolean,
 *   problem?: Problem, children?: Child }>} Row
 * @property {Component<{ summary: Child, initiallyOpen?: boolean, children?: Child }>} More
 * @property {Component<{ problem?: Problem }>} Alert
 * @property {Component<{ problem?: Problem }>} Refused An action's failure, which scrolls into view.
 * @property {(...facts: Child[]) => Child} note A line of small print.
 * @property {(text: string) => Child} empty
 * @property {<T>(query: Query<T>, render: (data: T) => Child) => Child} loaded Or else the loading or error state.
 * @property {(problem: Problem) => string} wording
 * @property {(key: string, n: number) => string} count
 * @property {(value: number, options?: Intl.NumberFormatOptions) => string} number
 */

/**
 * @typedef {<Args extends unknown[], T>(callback: (...args: Args) => T, fallback: T) => (...args: Args) => T} Guard
 *   Gives `fallback` in place of an exception.
 */

/** @typedef {Data & Parts & { React: React, t: Translate }} Kit */
/** @typedef {{ sessionId?: string, showRuns(): void }} TabProps */

/**
 * @typedef {object} SlotProps What Harness gives to whatever it draws.
 * @property {<T>(select: (state: {
 *   byId: Record<string, { cwd?: string, retainedBy: { mainView?: number } } | undefined> }) => T) => T} useSessions
 * @property {<T>(select: (state: { archivedSessionIds: string[] }) => T) => T} useWorkspaces
 */

/** @typedef {'needs' | 'active' | 'rest'} Section */

/**
 * @typedef {object} RunsState
 * @property {Map<string, Run>} [runs] None until they have been listed.
 * @property {Record<Section, Run[]>} sections Newest first.
 * @property {boolean} more Whether there are older ones.
 * @property {Problem} [problem]
 * @property {Map<string, Result>} results What came of the last deed on each run.
 * @property {string} [opened] The run that the view shows in full.
 */

/**
 * @typedef {object} RunsStore The runs, for the badge, the view and the banner alike.
 * @property {() => () => unknown} start Keeps them fresh until the result is called.
 * @property {<T>(select: (state: RunsState) => T) => T} useRuns
 * @property {(older?: boolean) => Promise<void>} load
 * @property {(id?: string) => void} open
 * @property {(run: Run) => void} put
 * @property {(ids: string[], deed: Deed) => Promise<void>} act
 * @property {(run: Run) => boolean} isFinal
 * @property {(sessionId: string) => Run | undefined} latestOf The run that says most about a session now.
 */

/**
 * @typedef {object} RunParts What a row, an opened run and the banner have in common.
 * @property {(run: Run) => Child[]} tagsOf
 * @property {(run: Run) => string | undefined} phaseOf Its phase, where that says more than its tags.
 * @property {Component<{ run: Run, withProject?: boolean }>} Facts
 * @property {Component<{ added: number, deleted: number }>} Lines
 * @property {Component<{ run: Run }>} Warnings With its error, and what came of the last deed.
 * @property {Component<{ runs: Run[], deed: Deed | 'cancel', action: Action, label?: string, name?: string,
 *   primary?: boolean }>} DeedButton
 */

/**
 * @typedef {Kit & RunsStore & RunParts & { show(id?: string): void,
 *   openChat(sessionId: string, isArchived: boolean): Promise<void> }} RunsKit
 */

/**
 * @typedef {object} Context
 * @property {(services: string[], apply: (ctx: Context) => unknown) => unknown} inject
 * @property {(start: () => unknown) => unknown} effect
 * @property {{ register(namespace: string, dictionaries: object): unknown, bind(namespace: string): Translate }} locale
 * @property {{ inject(slot: string, register: () => unknown): unknown,
 *   register<Props>(options: { name: string } & Record<string, unknown>, view: Component<Props>): unknown }} slots
 * @property {{ events: { register(definition: object): unknown } }} uiConversation
 * @property {{ openSession(id: string): void, unarchiveSession(id: string): Promise<void> }} uiWorkspace
 * @property {{ $on(event: 'api-session/added', listener: (row: { sessionId: string }) => void): unknown }} remote
 * @property {{ binding(id: string): { session: { resync(): Promise<void> } } | undefined }} sessions
 * @property {{ selectPanel(id: string): void }} layout
 * @property {(name: 'layout') => Context['layout'] | undefined} get
 */

/**
 * @typedef {{
 *   './client.words.js': { en: Record<string, string>, zh: Record<string, string> },
 *   './client.style.js': { css: string },
 *   './client.caption.js': { mount(ctx: Context, locale: string, guard: Guard): void },
 *   './client.page.js': { mount(ctx: Context, locale: string, guard: Guard): Promise<void> },
 *   './client.runs.js': { mount(ctx: Context, kit: Kit, locale: string, guard: Guard): Promise<void> },
 *   './client.runs-store.js': { create(kit: Kit): RunsStore },
 *   './client.runs-parts.js': { create(kit: Kit & RunsStore): RunParts },
 *   './client.runs-list.js': { create(kit: RunsKit): Component<{}> },
 *   './client.runs-detail.js': { create(kit: RunsKit, parts: Record<'Changes' | 'Request', Component<any>>):
 *     Component<SlotProps & { run: Run }> },
 *   './client.runs-diff.js': { create(kit: RunsKit): Component<{ run: Run }> },
 *   './client.runs-request.js': { create(kit: RunsKit): Component<{ id: string, request: Request }> },
 *   './client.runs-banner.js': { create(kit: RunsKit): Component<SlotProps & { sessionId: string }> },
 *   './client.data.js': Data,
 *   './client.parts.js': { create(t: Translate): Parts },
 * } & Record<`./client.tab-${string}.js`, { create(kit: Kit): Component<TabProps> }>} Chunks
 */

/**
 * @typedef {((name: 'react') => React) & ((name: '@deepseek-ai/dsh-client-ui-primitives') => Partial<Controls>) &
 *   { async<Name extends keyof Chunks>(name: Name): Promise<Chunks[Name]> }} Use
 *   Harness's `require`, under a name that the type checker does not take for Node's.
 */

/**
 * @typedef {object} ModuleLoader
 * @property {<Name extends string = ''>(module: { id: 'dsh-baton-host', chunk?: Name, factory(use: Use):
 *   `./${Name}` extends keyof Chunks ? Chunks[`./${Name}`] : { apply(ctx: Context): void } }) => void} load
 */

export {}
