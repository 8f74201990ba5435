/** What the page's routes take and give. The browser half is checked against the same shapes. */

/** @import { Request, State } from '../types.js' */

/** @typedef {{ code: string, detail?: Record<string, string | number> }} Problem The browser words it, by `code`. */

/**
 * @typedef {object} Server An MCP client row.
 * @property {string} id
 * @property {string} name
 * @property {string} [preset]
 * @property {string} transport
 * @property {string} target
 * @property {string[]} keys The names of its environment variables or headers.
 * @property {string[]} tools
 * @property {boolean} enabled
 * @property {'off' | 'starting' | 'connected' | 'retrying' | 'failed' | 'unknown'} status
 * @property {string} [error]
 * @property {'preset' | 'overlay' | 'unaddressable'} [locked] Why it has no switch.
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
 * @property {string} command
 * @property {boolean} enabled
 * @property {'event' | 'type' | 'async' | 'args'} [locked] Why it has no switch.
 */

/**
 * @typedef {object} HookFile
 * @property {string} path
 * @property {string} label
 * @property {'active' | 'stalled' | 'off' | 'unmounted'} bridge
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

/** @typedef {{ budget: number, used: number, text: string, files: Candidate[] }} Chain */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} sessionId
 * @property {State} state
 * @property {boolean} parked
 * @property {'host' | 'headless'} backend
 * @property {string} [title]
 * @property {string} sender
 * @property {string} folder
 * @property {number} sentAt
 * @property {number} [endedAt]
 * @property {number} [tokens]
 * @property {{ count: number, files: { path: string, added: number, deleted: number }[] }} [changes]
 * @property {{ kind: Request['kind'], text: string }} [request]
 * @property {string} [error]
 */

/** @typedef {{ topic: 'mcp' | 'skills' | 'hooks' } | { topic: 'runs', run: Run }} Change */

/**
 * @typedef {{
 *   'mcp/list': (body: {}) => { servers: Server[] },
 *   'mcp/switch': (body: { id: string, enabled: boolean }) => {},
 *   'mcp/probe': (body: { id: string }) => Handshake,
 *   'skills/list': (body: { sessionId: string }) => { folder: string, skills: Skill[] },
 *   'skills/switch': (body: { sessionId: string, name: string, enabled: boolean }) => {},
 *   'hooks/list': (body: { sessionId?: string }) => { files: HookFile[] },
 *   'hooks/switch': (body: { sessionId?: string, path: string, version: string, id: string, enabled: boolean }) => {},
 *   'instructions/list': (body: { sessionId: string }) => { folder: string, preset: string, chain?: Chain },
 *   'instructions/read': (body: { sessionId: string, path: string }) => { text: string, version: string },
 *   'instructions/save': (body: { sessionId: string, path: string, version: string, text: string }) => {},
 *   'runs/list': (body: { limit: number }) => { runs: Run[], more: boolean },
 *   'runs/cancel': (body: { id: string }) => {},
 * }} Api
 */

/**
 * @template {keyof Api} Name
 * @typedef {object} Route
 * @property {Record<keyof Parameters<Api[Name]>[0], 'string' | 'string?' | 'boolean' | 'number'>} fields
 * @property {number} [maxBytes] The largest body, where a switch's limit is too small.
 * @property {(body: Parameters<Api[Name]>[0], signal: AbortSignal) => Promise<ReturnType<Api[Name]> | void>} handle
 */

/**
 * @template {string} Name
 * @typedef {object} Tab The host half of one tab.
 * @property {{ [Key in keyof Api & `${Name}/${string}`]: Route<Key> }} routes
 * @property {(report: (change: Change) => void) => () => unknown} [watch] Reports changes until the result is called.
 */

export {}
