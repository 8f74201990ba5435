/** What the page's routes take and give. The browser half is checked against the same shapes. */

/** @import { Request, RunRecord, State } from '../types.js' */

/** @typedef {{ code: string, detail?: Record<string, string | number> }} Problem The browser words it, by `code`. */

/**
 * @typedef {object} Server An MCP server.
 * @property {string} id
 * @property {string} name
 * @property {string} [preset]
 * @property {string} transport
 * @property {string} target Masked.
 * @property {string[]} keys The names of its environment variables or headers.
 * @property {string[]} tools
 * @property {boolean} enabled
 * @property {'off' | 'starting' | 'connected' | 'unreachable' | 'retrying' | 'waiting' | 'failed' | 'unknown'} status
 * @property {Problem} [problem]
 * @property {'preset' | 'overlay' | 'unaddressable' | 'plugin'} [locked] Why it has no switch.
 */

/**
 * @typedef {object} McpSource A server as the host knows it, be it a row or `mcp-manager`'s.
 * @property {Pick<Server, 'id' | 'name' | 'preset' | 'enabled' | 'locked'>} identity
 * @property {object} [scope] Where its tools are registered.
 * @property {unknown} written Its configuration as the file has it.
 * @property {Record<string, unknown>} config The same, evaluated if it has run.
 * @property {(hasTools: boolean) => Promise<{ status: Server['status'], error?: string }>} status Not yet redacted.
 * @property {() => Promise<Record<string, unknown>>} resolve Evaluates and checks its configuration.
 * @property {(config: Record<string, unknown>, signal: AbortSignal) => Promise<Handshake>} probe
 * @property {(enabled: boolean, signal: AbortSignal) => Promise<void>} setEnabled
 */

/** @typedef {{ server: string, tools: string[], ms: number }} Handshake */

/**
 * @typedef {object} Skill
 * @property {string} name
 * @property {string} description
 * @property {string} [path]
 * @property {boolean} model Whether the model may invoke it.
 * @property {boolean} user Whether the composer's menu has it.
 * @property {boolean} locked Whether it lacks a file of the user's to hold a switch.
 */

/**
 * @typedef {object} Hook
 * @property {string} id Its place in the file.
 * @property {string} event
 * @property {string} [matcher]
 * @property {string} command Masked. For a hook that runs no command, its prompt or address.
 * @property {boolean} enabled
 * @property {'event' | 'type' | 'async' | 'args'} [locked] Why it has no switch.
 */

/**
 * @typedef {object} HookFile
 * @property {string} path
 * @property {string} label
 * @property {'active' | 'stale' | 'stalled' | 'off' | 'unmounted'} bridge
 * @property {Hook[]} hooks
 * @property {string} [version]
 * @property {Problem} [problem]
 */

/**
 * @typedef {object} Candidate A place where the instruction loader looks.
 * @property {string} path
 * @property {string} label
 * @property {'loaded' | 'empty' | 'truncated' | 'omitted' | 'duplicate' | 'oversize' | 'unreadable' | 'missing'} fate
 * @property {number} [bytes]
 * @property {number} [kept] The bytes that remain of a truncated file.
 * @property {string} [original] The label of the file that a duplicate repeats.
 */

/**
 * @typedef {{ budget: number, split: boolean, used: number, text: string, files: Candidate[] }} Chain
 *   A budget that is `split` is half for the home files and half for the project's.
 */

/** @typedef {'unmerged' | 'merged' | 'discarded' | 'undone'} Outcome */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} sessionId
 * @property {State} state
 * @property {boolean} parked
 * @property {string} [phase]
 * @property {RunRecord['backend']} backend
 * @property {string} title
 * @property {string} sender
 * @property {string} project Its folder, or the one that its worktree came from.
 * @property {string} [batch]
 * @property {number} sentAt
 * @property {number} [endedAt]
 * @property {number} [tokens]
 * @property {string[]} recent What it has just done, or is waiting on.
 * @property {{ passed?: boolean, attempts: number }} [check]
 * @property {{ count: number, added: number, deleted: number }} [changes]
 * @property {string} [worktree] Its worktree's id.
 * @property {Outcome} [outcome]
 * @property {{ id: string, kind: Request['kind'], text: string }} [request]
 * @property {string} [error]
 * @property {Problem[]} warnings
 */

/**
 * @typedef {Pick<RunRecord, 'reply' | 'check' | 'request' | 'model' | 'permission'> &
 *   { message?: string, commands: NonNullable<RunRecord['commands']> }} RunDetail
 *   Its request is whole and unmasked: what is approved must be what was shown.
 */

/** @typedef {{ path: string, added: number, deleted: number, binary?: boolean }} PatchedFile */
/** @typedef {{ line: number, oldText: string, newText: string }} FileHunk */
/** @typedef {{ facts: string[], hunks: FileHunk[], cut: boolean }} FileDiff */

/** @typedef {'merge' | 'force-merge' | 'resolve' | 'discard' | 'undo' | 'force-undo'} Deed */

/**
 * @typedef {object} Result What came of a deed, for one run.
 * @property {string} id
 * @property {Problem[]} notes
 * @property {{ code: string, message: string }} [error]
 * @property {{ path: string, hunk: string }[]} conflicts
 */

/**
 * @typedef {{ topic: 'mcp' | 'skills' | 'hooks' } | { topic: 'runs', run: Run } |
 *   { topic: 'worktrees', id: string, outcome?: Outcome }} Change
 *   An outcome's `id` is a worktree's, or that of a run which had none.
 */

/**
 * @typedef {{
 *   'mcp/list': (body: {}) => { servers: Server[] },
 *   'mcp/switch': (body: { id: string, enabled: boolean }) => {},
 *   'mcp/probe': (body: { id: string }) => Handshake,
 *   'mcp/reveal': (body: { id: string }) => { text: string },
 *   'skills/list': (body: { sessionId: string }) => { folder: string, skills: Skill[] },
 *   'skills/switch': (body: { sessionId: string, name: string, enabled: boolean }) => {},
 *   'hooks/list': (body: { sessionId?: string }) => { files: HookFile[] },
 *   'hooks/switch': (body: { sessionId?: string, path: string, version: string, id: string, enabled: boolean }) => {},
 *   'hooks/reveal': (body: { sessionId?: string, path: string, id: string }) => { text: string },
 *   'hooks/reload': (body: { path: string }) => {},
 *   'instructions/list': (body: { sessionId: string }) => { folder: string, preset: string, chain?: Chain },
 *   'instructions/read': (body: { sessionId: string, path: string }) => { text: string, version: string },
 *   'instructions/save': (body: { sessionId: string, path: string, version: string, text: string }) => {},
 *   'runs/list': (body: { limit: number }) => { runs: Run[], more: boolean },
 *   'runs/read': (body: { id: string }) => RunDetail,
 *   'runs/files': (body: { id: string }) => { files: PatchedFile[] },
 *   'runs/file': (body: { id: string, path: string }) => FileDiff,
 *   'runs/act': (body: { ids: string[], deed: Deed }) => { results: Result[] },
 *   'runs/send': (body: { id: string, message: string }) => { run: Run },
 *   'runs/answer': (body: { id: string, requestId: string, approve?: boolean, answers?: string[] }) => {},
 *   'runs/cancel': (body: { id: string }) => {},
 *   'worktrees/at': (body: { cwd: string }) => { worktree?: { project: string, outcome?: Outcome } },
 * }} Api
 */

/**
 * @template {keyof Api} Name
 * @typedef {object} Route
 * @property {Record<keyof Parameters<Api[Name]>[0], `${'string' | 'strings' | 'boolean' | 'number'}${'' | '?'}`>}
 *   fields
 * @property {number} [maxBytes] The largest body, where a switch's limit is too small.
 * @property {(body: Parameters<Api[Name]>[0], signal: AbortSignal) => Promise<ReturnType<Api[Name]> | void>} handle
 */

/**
 * @template {string} Name
 * @typedef {object} Tab The host half of one tab.
 * @property {{ [Key in keyof Api & `${Name}/${string}`]: Route<Key> }} routes
 * @property {(report: (change: Change) => void, wanted: { live: boolean }) => () => unknown} [watch]
 *   Reports changes until the result is called. `live` asks for each step of a run, besides its changes of state.
 */

export {}
