/** The shapes that the bridge and the page share. `docs/protocol.md` describes them for other programs. */

/**
 * @typedef {'queued' | 'running' | 'waiting' | 'needs_input' | 'completed' | 'failed' | 'cancelled' | 'interrupted'}
 *   State
 */

/** @typedef {{ id: string, question: string, detail?: string, options?: string[], multiple?: boolean }} Question */

/**
 * @typedef {{ id: string, reported?: boolean } & (
 *   { kind: 'approval', tool: string, command?: string, cwd?: string, reason?: string } |
 *   { kind: 'question', questions: Question[] }
 * )} Request An approval or question that holds a run up.
 */

/**
 * @typedef {object} FileChange
 * @property {string} path
 * @property {number} added
 * @property {number} deleted
 * @property {boolean} [binary]
 * @property {string} [from]
 * @property {boolean} [large] Known by size and time alone.
 * @property {boolean} [shared] The change may be another's.
 */

/**
 * @typedef {object} GitChanges
 * @property {{ from: string | null, to: string | null }} [branch]
 * @property {{ from: string | null, to: string | null }} [head]
 * @property {boolean} [stash]
 * @property {boolean} [staged]
 * @property {string[]} [other_branches]
 * @property {string[]} [settings]
 */

/**
 * @typedef {object} Changes Each `_total` is there only where its list is cut.
 * @property {FileChange[]} files
 * @property {number} [files_total]
 * @property {string[]} [ignored]
 * @property {number} [ignored_total]
 * @property {string[]} [ignored_deleted]
 * @property {string[]} [unchecked] Ignored folders that showed no change, but were too large to look at in full.
 * @property {GitChanges} [git]
 * @property {boolean} [partial]
 * @property {string} [note]
 * @property {string[]} [shared_with]
 * @property {number} [shared_total]
 */

/** @typedef {{ path: string, hunk: string }} Conflict */

/**
 * What a merge had to say. `docs/merging.md` has the fields.
 * @typedef {Pick<RunRecord,
 *   'unchecked_with' | 'deleted_untracked' | 'needs_install' | 'set_aside' | 'ignored_files_in'>} Landed
 */

/**
 * @typedef {object} RunRecord A run as `runs/<id>.json` stores it.
 * @property {number} format
 * @property {string} run_id
 * @property {string} session_id Empty for a task of a batch that has not had its turn.
 * @property {string} [batch_id]
 * @property {string} [name] Its name in the batch.
 * @property {State} state
 * @property {'host' | 'headless' | 'acp'} backend
 * @property {string} [fallback] Why it went through ACP, and what that lacks.
 * @property {string} host The id on the card of the Harness that tracks it.
 * @property {string} cwd
 * @property {string} [worktree_id] Its own, among the worktrees that stand at `cwd` in turn.
 * @property {string} [origin] The folder that its worktree came from.
 * @property {string} [title]
 * @property {string} sender
 * @property {string} [model]
 * @property {string} [effort]
 * @property {string} [permission]
 * @property {string} [phase] What a `running` run is doing, when that is not the worker's own work.
 * @property {boolean} [parked]
 * @property {string[]} [waiting_on]
 * @property {string[]} [jobs_left]
 * @property {Request} [request]
 * @property {string} [reply]
 * @property {unknown} [output] The value that matched the run's schema.
 * @property {boolean} [reply_cut] The reply ends with a response that the model did not finish.
 * @property {{ command: string, passed?: boolean, exit?: number, attempts: number, tail?: string }} [check]
 * @property {string} [cleared_check] The session's check, if this run's send cleared it.
 * @property {string} [edited_message] What a person has rewritten its message to.
 * @property {{ code: string, message: string }} [error]
 * @property {number} [human_interjections]
 * @property {{ tool: string, command?: string, question?: string, unattended?: boolean, sandbox?: boolean }[]} [denied]
 * @property {Changes} [changes]
 * @property {string[]} [unchecked_with]
 * @property {string[]} [deleted_untracked]
 * @property {string[]} [needs_install]
 * @property {FileChange[]} [merged_files] What its merge brought, if that is more than its own changes.
 * @property {string[]} [set_aside]
 * @property {string} [ignored_files_in]
 * @property {Conflict[]} [conflicts] Those that kept it from being merged.
 * @property {{ command: string, exit?: number, tail?: string }[]} [commands]
 * @property {number} [commands_total]
 * @property {{ input_tokens: number, cached_input_tokens?: number, output_tokens: number }} [usage]
 * @property {string[]} [recent] The last texts and tool calls, cut short.
 * @property {number} [elapsed_s]
 * @property {number} sent_at Milliseconds since 1970, as are the next two.
 * @property {number} active_at
 * @property {number} [ended_at]
 */

/**
 * @typedef {object} Runs What the page may know and do about the runs of every Harness.
 * @property {(limit: number) => Promise<RunRecord[]>} list Newest first.
 * @property {(listener: (run: RunRecord) => void) => () => void} watch Reports each change until the result is called.
 * @property {(runId: string) => Promise<RunRecord>} read
 * @property {(runId: string) => Promise<unknown>} cancel
 * @property {(params: { run_id: string, request_id: string, approve?: boolean, answers?: string[] }) =>
 *   Promise<unknown>} answer
 */

export {}
