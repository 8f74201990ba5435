/**
 * A run's reply: the closing text of each of its turns. A closing text is a response that calls no tool; what the
 * worker says on its way to a tool is a passing remark, and stays in the log.
 */

/** Ends a stage's message to the worker, and goes with `askedAgain`. */
export const REPORT_AGAIN = 'Then give your whole report again, since only your next closing message goes back.'

export class Reply {
  /** The worker's latest response. Runs that share a turn have the same one. @type {string | undefined} */
  latestId
  /** Whether the latest response was a closing text. */
  isGiven = false
  /** @type {string[]} */
  #texts = []
  /** How many of the texts are from turns that have ended. */
  #earlier = 0
  /** How many of the texts the next closing text leaves standing. */
  #kept = Infinity
  /** The text of a response that has not ended, or never did. */
  #unfinished = ''
  #startsAnew = false

  /** What there is of the reply, for a run that is over. */
  get whole() {
    const isCut = this.#unfinished.trim() !== ''
    const reply = [...this.#texts, ...(isCut ? [this.#unfinished] : [])].join('\n\n')
    return { reply: reply || undefined, reply_cut: isCut || undefined }
  }

  /** The closing texts so far. */
  get text() {
    return this.#texts.join('\n\n')
  }

  /** @param {string} text */
  streamed(text) {
    if (!text) return
    this.#unfinished = this.#startsAnew ? text : this.#unfinished + text
    this.#startsAnew = false
  }

  /** The response broke off. Its text stands until another attempt has some. */
  brokeOff() {
    this.#startsAnew = true
  }

  /** @param {{ id: string, text: string, callsTool: boolean, isCut: boolean }} response */
  responded({ id, text, callsTool, isCut }) {
    this.latestId = id
    this.isGiven = !callsTool && !isCut && text.trim() !== ''
    this.#unfinished = isCut ? text : ''
    this.#startsAnew = true
    if (!this.isGiven) return
    this.#texts = [...this.#texts.slice(0, this.#kept), text]
    this.#earlier = Math.min(this.#earlier, this.#texts.length - 1)
    this.#kept = Infinity
  }

  /** Somebody has redirected the open turn, so its next closing text replaces the ones that it has. */
  steered() {
    this.#kept = Math.min(this.#kept, this.#earlier)
  }

  /** The worker has been asked for its whole report again, so its next closing text replaces all. */
  askedAgain() {
    this.#kept = 0
  }

  turnEnded() {
    this.#earlier = this.#texts.length
  }
}
