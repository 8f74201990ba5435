/** The shape of a feature. `runs/hooks.js` has the points at which one can act on its run. */

/** @import { Agent, Harness, Selection } from '../harness/types.js' */
/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { Hooks } from '../runs/hooks.js' */
/** @import { SendOptions } from '../runs/options.js' */
/** @import { Run } from '../runs/run.js' */
/** @import { RunStore } from '../runs/store.js' */
/** @import { Outcome } from '../runs/tracker.js' */
/** @import { Worktrees } from '../runs/worktrees.js' */
/** @import { Caller } from '../socket/connection.js' */

/**
 * @typedef {object} Send A send that has not been accepted yet.
 * @property {SendOptions} options
 * @property {string} runId
 * @property {string} cwd
 * @property {Agent} [agent] None for a session that does not exist yet.
 * @property {Selection} [model] What the session switches to for this run, if it does.
 * @property {Caller} caller
 * @property {Harness} harness To pass to the functions in `harness/`, as is `agent`.
 * @property {string} home
 * @property {RunStore} store
 * @property {ActiveRuns} active
 * @property {Worktrees} worktrees
 * @property {boolean} isEngine
 * @property {(error: unknown) => void} warn
 * @property {(outcome: Outcome) => void} stop Later on, stops the run as a cancel does, and ends it so.
 */

/**
 * Called once the run is recorded, just before its message is handed over.
 * @typedef {(run: Run, agent: Agent) => Hooks | void} Join
 */

/**
 * Called at each send, before a new session exists. It may throw a `Refusal`, and so may a later one, so it leaves
 * nothing behind yet. It gives nothing if this run does not use it.
 * @typedef {(send: Send) => Join | undefined | Promise<Join | undefined>} Feature
 */

export {}
