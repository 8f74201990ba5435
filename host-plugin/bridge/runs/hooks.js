/** The points in a run's life at which a feature can act. */

/** @import { Outcome } from './tracker.js' */

/**
 * @typedef {object} Hooks One feature's part in one run. Features are called in the order of their list.
 * @property {object[]} [content] Blocks that go before the text of the run's message.
 * @property {() => string[]} [briefing] Sentences that tell the worker where it is, read before each model call.
 * @property {() => void} [started] The worker has taken the message up, and has not called the model yet.
 * @property {() => Promise<unknown>} [beforeFirstTool] Every tool waits for it, and fails if it throws.
 * @property {(isOwn: boolean) => void} [turn] Says, whenever the worker takes a message up, if the turn is this run's.
 * @property {() => void} [spent] Its usage has grown.
 * @property {Stage} [stage]
 * @property {Stage} [instead] Takes the place of the run's message, and of its first pass through the stages.
 * @property {(outcome: Outcome) => unknown} [ended] Awaited just before the run is final, however that came about.
 */

/**
 * A step between the end of a run's own work and its final state. It sees a run that would be `completed` or `failed`,
 * and gives nothing to leave it so. One that throws fails the run. A stage that takes time names it with
 * `run.setPhase`, and returns or throws soon after `run.signal` fires, since a cancel waits for it.
 * @typedef {(outcome: Outcome) => Verdict | undefined | Promise<Verdict | undefined>} Stage
 */

/**
 * `outcome` is what the later stages see instead; none sees a cancelled one. `tell` is a message for the worker, within
 * the same run. Once that work is over the stages begin again with the first, so each has to limit how often it tells.
 * @typedef {{ outcome: Outcome } | { tell: string }} Verdict
 */

export {}
