/** The few of a run's shell commands that its result shows, chosen so that later successes do not hide a failure. */

import { clip, endOf } from '../text.js'

const SHOWN = 5
/** So many of the newest are shown whatever came before them. */
const NEWEST = 2
const COMMAND_CHARS = 200
const TAIL = { lines: 5, chars: 300 }

/**
 * @typedef {object} Command
 * @property {number} place
 * @property {string} text
 * @property {number} [exit]
 * @property {string} [tail]
 * @property {boolean} [failed]
 * @property {boolean} [passedLater] The same command has succeeded since.
 */

/** A pipeline's exit code is that of its last program, so it may hide a failure. */
const isPiped = (/** @type {Command} */ { text }) => /(?<!\|)\|(?!\|)/.test(text)

/** @param {Command} command */
const weightOf = command => (command.passedLater ? 0 : command.failed ? 2 : Number(isPiped(command)))

export class Commands {
  total = 0
  anySucceeded = false
  /** Oldest first. @type {Command[]} */
  #shown = []

  get fields() {
    const commands = this.#shown.map(command => {
      const showsTail = command.failed || isPiped(command) || command.place === this.total
      const tail = (showsTail && command.tail) || undefined
      return { command: clip(command.text, COMMAND_CHARS), exit: command.exit, tail }
    })
    return { commands, commands_total: this.total }
  }

  /** @param {string} text */
  started(text) {
    /** @type {Command} */
    const command = { place: ++this.total, text }
    this.#show(command)
    return command
  }

  /**
   * @param {Command} command
   * @param {number | undefined} exit None if it was killed, or could not start.
   * @param {string} output
   */
  ended(command, exit, output) {
    Object.assign(command, { exit, failed: exit !== 0, tail: endOf(output, TAIL) })
    // One that ran in the background may have made way for others by now.
    if (!this.#shown.includes(command)) this.#show(command)
    if (exit !== 0) return
    this.anySucceeded = true
    for (const earlier of this.#shown) {
      if (earlier.text === command.text && earlier.place < command.place) earlier.passedLater = true
    }
  }

  /** @param {Command} command */
  #show(command) {
    const all = [...this.#shown, command].toSorted((a, b) => a.place - b.place)
    const [least] = all.slice(0, -NEWEST).toSorted((a, b) => weightOf(a) - weightOf(b))
    this.#shown = all.length > SHOWN ? all.filter(each => each !== least) : all
  }
}
