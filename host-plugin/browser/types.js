/** What the browser half uses of Harness's page and of React, and what its own files give each other. Never loaded. */

/** @import { Api, Change, Problem } from '../panel/types.js' */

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
 */

/** @typedef {(key: string, blanks?: Problem['detail']) => string} Translate */

/**
 * @typedef {object} Controls Those of Harness's own that the page uses.
 * @property {Component<{ checked: boolean, label: string, onChange(checked: boolean): void }>} Switch
 * @property {Component<Record<string, unknown>>} Button
 * @property {Component<{ tone?: Tone }>} Tag
 * @property {Component<{ size: number }>} IconSearchOutlineRegular
 */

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
 * @property {<Name extends keyof Api>(route: Name, body: Parameters<Api[Name]>[0]) =>
 *   Query<ReturnType<Api[Name]>>} useQuery
 *   Asks again when the host reports a change to that tab, on reconnecting, and when the window regains the focus.
 * @property {() => Action} useAction
 * @property {(listener: (change: Change | { topic: 'all' }) => void) => void} useChanges
 * @property {() => boolean} useConnection Keeps the stream of changes open, and tells whether it is.
 */

/**
 * @typedef {object} Parts
 * @property {React['createElement']} h
 * @property {Component<{ label: string, name?: string, primary?: boolean, busy?: boolean, onClick(): void }>} Button
 * @property {Controls['Tag']} Tag
 * @property {Component<{ checked: boolean, label: string, action: Action,
 *   change(on: boolean): Promise<unknown> }>} Toggle
 * @property {Component<{ text: string, name: string, action: Action, reveal(): Promise<{ text: string }> }>} Masked
 * @property {Component<{ value: string, label: string, onChange(value: string): void }>} Search
 * @property {Component<{ title: Child, tags?: Child[], controls?: Child[], name: string, dim?: boolean,
 *   problem?: Problem, children?: Child }>} Row
 * @property {Component<{ summary: string, children?: Child }>} More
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
/** @typedef {{ sessionId?: string, openSession(id: string): void }} TabProps */

/**
 * @typedef {object} SectionProps
 * @property {() => void} close
 * @property {<T>(select: (state: { byId: Record<string, { retainedBy: { mainView?: number } }> }) => T) =>
 *   T} useSessions
 */

/**
 * @typedef {object} Context
 * @property {(services: string[], apply: (ctx: Context) => unknown) => unknown} inject
 * @property {(start: () => unknown) => unknown} effect
 * @property {{ register(namespace: string, dictionaries: object): unknown, bind(namespace: string): Translate }} locale
 * @property {{ inject(slot: string, register: () => unknown): unknown,
 *   register<Props>(options: { name: string } & Record<string, unknown>, view: Component<Props>): unknown }} slots
 * @property {{ events: { register(definition: object): unknown } }} uiConversation
 * @property {(name: 'uiWorkspace') => { openSession(id: string): void } | undefined} get
 */

/**
 * @typedef {{
 *   './client.words.js': { en: Record<string, string>, zh: Record<string, string> },
 *   './client.style.js': { css: string },
 *   './client.caption.js': { mount(ctx: Context, locale: string, guard: Guard): void },
 *   './client.page.js': { mount(ctx: Context, locale: string, guard: Guard): Promise<void> },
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
