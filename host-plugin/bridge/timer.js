/** Timers for delays that a caller chose. */

/** Node fires a timer with a longer delay at once. */
const MAX_DELAY_MS = 2 ** 31 - 1

/**
 * @param {number} delayMs
 * @param {(value?: any) => void} action
 */
export const after = (delayMs, action) => setTimeout(action, Math.min(delayMs, MAX_DELAY_MS))
