/** The parts of Harness that the bridge depends on. `releases.js` deals with those that not every release has. */

/** @typedef {{ type: string, text?: string, name?: string }} Block */

/**
 * @typedef {object} Message
 * @property {string} id
 * @property {string} role
 * @property {Block[]} content
 * @property {{
 *   kind: string, senderSessionId?: string, baton?: { sender: string, run?: string, edited?: boolean },
 * }} source
 */

/** @typedef {{ id: string, cwd: string, createdAt: number, origin?: string, parentSession?: string }} Header */

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {Header} header
 * @property {() => Message[]} deriveMessages
 * @property {(type: string, data: object, options: object) => void} append
 * @property {() => SessionEvent[]} [snapshotEvents] Deprecated.
 */

/** @typedef {{ type: string, time: number, data: any }} SessionEvent */

/** @typedef {{ agent?: Agent, callId: string, name: string, arguments: unknown }} ToolCall */

/** @typedef {{ content: Block[], error?: { info?: { code?: string } } }} ToolResult */

/** @typedef {{ exitCode: number | null, stdout: { text: string }, stderr: { text: string } }} ShellResult */

/**
 * @typedef {object} Agent
 * @property {string} id The id of its session.
 * @property {Session} session
 * @property {'idle' | 'running'} status
 * @property {Context} ctx Its own scope.
 * @property {{
 *   nextTurn: Message[], nextStep: Message[], remove(id: string): boolean,
 *   replace(id: string, message: Message): boolean,
 * }} inbox
 * @property {(message: Message) => void} followup
 * @property {(message: Message) => void} steer
 * @property {(cause: { kind: 'user' | 'parent' }, options?: { keepInbox: boolean }) => void} cancel
 * @property {() => Promise<void>} whenIdle
 * @property {{ current(): Selection | undefined, select(selection: Selection): void }} [model]
 */

/** @typedef {{ agent: Agent, dispose(): Promise<void> }} AgentHandle */

/** @typedef {{ provider: string, model: string, reasoningEffort?: string }} Selection */

/**
 * @typedef {{ title?: string | null, agentPreset?: string | null, sessionListMetadata?: { blank: boolean } }} Projected
 */

/**
 * @typedef {Disposable & {
 *   header: Header, events: SessionEvent[], inheritedEventCount?: number, projections?: { values: Projected }
 * }} Observation
 */

/**
 * @typedef {object} Workspace
 * @property {string} id
 * @property {string} path
 * @property {string} title
 * @property {(title: string) => Promise<void>} setTitle
 * @property {(sessionId: string) => Promise<void>} attachSession
 */

/** @typedef {{ id: string, label: string, owner: string, status: string }} Job */

/** @typedef {{ id: string, label?: string, parentId: string, depth: number, activity: string }} Subagent */

/** @typedef {{ id: string, models: { id: string, reasoning?: { efforts: { id: string }[] } }[] }} ModelGroup */

/**
 * `agents` is internal to Harness, so `missingServices` tests for it.
 * @typedef {object} SessionController
 * @property {(request: { cwd: string, agentPreset?: string }) => Promise<{ sessionId: string }>} create
 * @property {(id: string) => Promise<{ agent: Agent } | { error: Error }>} resolveAgent
 * @property {() => Promise<{ groups: ModelGroup[] }>} modelCatalog
 * @property {{ summarizeCold(record: { header: Header }): object }} [listState]
 * @property {{
 *   composeAgent(preset?: string): Promise<{ agentPreset?: string, setup: unknown }>,
 *   presetForSession?(session: Session): string | undefined,
 *   selectionFor?(agent: Agent): { current: Selection },
 *   selectForNextRequest?(agent: Agent, selection: Selection): void,
 * }} agents
 */

/**
 * @typedef {object} Services
 * @property {SessionController} sessionController
 * @property {{
 *   get(id: string): Agent | undefined, list(): Agent[], currentInitiator(): Agent | undefined,
 *   create(options: object): Promise<AgentHandle>, resume(options: object): Promise<AgentHandle>,
 * }} agents
 * @property {{ flush(session: Session): Promise<void> }} sessions
 * @property {{ observeSession(id: string): Promise<Observation> }} sessionQuery
 * @property {{ list(): Promise<{ header: Header }[]>, locate?(header: Header): { path?: string } }} sessionPersistence
 * @property {{
 *   get(session: Session): { title: string } | undefined, rename(session: Session, title: string): { title: string },
 * }} sessionTitle
 * @property {{
 *   list(): Workspace[], create(path: string, title?: string): Promise<Workspace>,
 *   delete(id: string): Promise<unknown>, archivedSessionIds: string[],
 * }} workspaceRegistry
 * @property {{
 *   list(): Promise<{ id: string }[]>,
 *   resolve(id?: string): Promise<{ broken?: unknown }>,
 *   presetForSession?(session: Session): string,
 * }} agentPresets
 * @property {{ currentSelection(): Selection }} agentDefaultModel
 * @property {{
 *   listProviders(): { id: string }[], listModels(provider: string): Promise<{ id: string }[]>,
 *   resolveModelInfo(provider: string, model: string): Promise<{ inputModalities?: string[] }>,
 * }} llm
 * @property {{ saveImage(image: object): Promise<object>, saveFileStream(file: object): Promise<object> }} attachments
 * @property {{
 *   defaultPreset: string, resolve(name: string): { sandbox: string }, set(session: Session, name: string): void,
 * }} permissionPresets
 * @property {{ confine(argv: string[], policy: object): Promise<{ enforcement: string }> }} [sandbox]
 * @property {{ resolve(request: { session: Session }): { mode: string, workspaceRoot: string } }} sandboxPolicy
 * @property {{
 *   listChildren?(id: string): Promise<Subagent[]>, listDescendants(id: string): Promise<Subagent[]>,
 *   drainChildren?(parent: Agent, ids: string[]): Promise<void>, rootOf?(agent: Agent): Agent,
 *   interrupt(id: string, authority: { kind: 'ancestor', agent: Agent }): void,
 * }} subagents
 * @property {{
 *   list(owner: string): Job[], wait(id: string, timeoutMs: number, owner: string): Promise<unknown>,
 *   kill(id: string, owner: string, reason: string): unknown,
 *   readAt?(id: string, from: number, owner: string): { chunks: { text: string, channel?: string }[] },
 * }} jobs
 * @property {{ get(session: Session): string }} workingDirectory
 * @property {{
 *   resolve(request: object): object, execute(spec: object): Promise<{ result(): Promise<ShellResult> }>,
 * }} shell
 * @property {{ collect(call: { agent: Agent }): Record<string, string> }} shellEnv
 * @property {{ processPath(target: unknown): string }} fs
 * @property {{
 *   import(name: string): Promise<any>,
 *   entries(): Iterable<{ options: { id: string }, update(options: { disabled: boolean }): Promise<void> }>,
 *   await(): Promise<void>,
 * }} loader
 * @property {{ home: string }} profileContext
 * @property {{
 *   get(agent: Agent): { phase: string, activation: string, objective: string } | undefined,
 *   disarm(agent: Agent): void,
 * }} [goals]
 * @property {{ getState(): { status: string } | Promise<{ status: string }> }} [deepseekAccount]
 * @property {{
 *   coldSnapshot?(header: Header, inherited: number, events: SessionEvent[]): unknown,
 * }} [sessionProjectionCache]
 * @property {{ onReady(listener: () => void): () => void }} [appReady]
 * @property {(code: number) => void} [appExit]
 */

/**
 * @typedef {object} Context
 * @property {Context} root
 * @property {(name: string) => unknown} get
 * @property {(event: string, listener: (...args: any[]) => unknown, options?: { prepend: boolean }) => () => void} on
 * @property {(event: string, ...args: unknown[]) => void} emit
 * @property {(services: string[], start: (ctx: Context) => void) => { dispose(): unknown }} inject
 * @property {(start: () => () => unknown) => () => unknown} effect
 * @property {{ warn(message: string): void, error(message: string): void }} logger
 */

/** @typedef {Services & { root: Context }} Harness */

export {}
