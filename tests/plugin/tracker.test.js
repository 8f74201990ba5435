// Seeded property tests of the run tracker, against a simulated session that knows whose work everything is.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Tracker } from '../../host-plugin/bridge/runs/tracker.js'
import { clip, toJson } from '../../host-plugin/bridge/text.js'

const FINAL = ['completed', 'failed', 'cancelled']

const seeded = seed => limit => {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0
  return (seed >>> 8) % limit
}

/**
 * Plays random events. Rather than owners, it keeps causes: each thing points at the things that it came from, and a
 * run is affected by whatever descends from its message.
 */
class Session {
  tracker = new Tracker()
  causes = new Map()
  inbox = []
  work = []
  turn
  /** How each run must have ended, for those that something ended early. */
  verdicts = new Map()
  ended = new Map()

  constructor(below) {
    this.below = below
  }

  make(kind, causes = []) {
    const id = `${kind}-${this.causes.size}`
    this.causes.set(id, [...causes])
    return id
  }

  descends(id, runId) {
    return id === runId || this.causes.get(id).some(cause => this.descends(cause, runId))
  }

  take(list) {
    return list.splice(this.below(list.length), 1)[0]
  }

  post(id, from) {
    this.inbox.push(id)
    this.tracker.inserted(id, from)
  }

  send() {
    const id = this.make('run')
    this.tracker.add({ id })
    this.post(id)
  }

  type() {
    this.post(this.make('person'))
  }

  claim() {
    if (!this.inbox.length) return
    const id = this.take(this.inbox)
    ;(this.turn ??= []).push(id)
    this.tracker.claimed(id)
  }

  edit() {
    if (!this.inbox.length) return
    const id = this.take(this.inbox)
    this.tracker.discarded(id)
    if (id.startsWith('run') && this.below(2)) this.post(id)
    else if (id.startsWith('run')) this.verdicts.set(id, 'cancelled')
  }

  start() {
    const parent = this.work.length && this.below(3) === 0 ? this.work[this.below(this.work.length)] : undefined
    if (!parent && !this.turn) return
    const id = this.make('work', parent ? [parent] : this.turn)
    this.work.push(id)
    this.tracker.workStarted(id, { kind: 'subagent', label: id }, parent)
  }

  finish() {
    if (!this.work.length) return
    const id = this.take(this.work)
    if (this.below(4)) this.post(this.make('notice', [id]), id)
    this.tracker.workEnded(id)
  }

  endTurn(state = this.below(6) ? 'completed' : 'failed') {
    for (const id of state === 'failed' ? this.tracker.runs.keys() : []) {
      if (this.turn?.some(message => this.descends(message, id))) this.verdicts.set(id, state)
    }
    this.turn = undefined
    this.tracker.turnEnded({ state })
  }

  expected(id) {
    const affects = list => list?.some(thing => this.descends(thing, id))
    if (this.verdicts.has(id)) return this.verdicts.get(id)
    if (this.inbox.includes(id)) return 'queued'
    if (affects(this.turn)) return 'running'
    return affects(this.work) || affects(this.inbox) ? 'waiting' : 'completed'
  }

  review() {
    for (const run of this.tracker.runs.values()) {
      const { state } = this.tracker.standing(run)
      assert.equal(state, this.expected(run.id), run.id)
      if (!FINAL.includes(state)) continue
      this.ended.set(run.id, state)
      this.tracker.remove(run)
    }
    assert.ok(
      this.tracker.owners().every(run => !this.ended.has(run.id)),
      'a final run is given no later reply',
    )
  }
}

test('a run stands where its own work does, whatever else the session is doing, and ends once that is done', () => {
  const seen = new Set()
  for (let seed = 1; seed <= 500; seed++) {
    const session = new Session(seeded(seed))
    const moves = ['send', 'type', 'claim', 'claim', 'edit', 'start', 'finish', 'endTurn', 'endTurn']
    for (let step = 0; step < 60; step++) {
      session[moves[session.below(moves.length)]]()
      session.review()
      for (const run of session.tracker.runs.values()) seen.add(session.tracker.standing(run).state)
    }
    while (session.work.length || session.inbox.length || session.turn) {
      session.finish()
      session.claim()
      session.endTurn('completed')
      session.review()
    }
    assert.equal(session.tracker.runs.size, 0, `seed ${seed}`)
    for (const state of session.ended.values()) seen.add(state)
  }
  assert.equal(seen.size, 6)
})

test('clipped text keeps whole characters within its limit, and any text becomes well-formed JSON', () => {
  const below = seeded(7)
  for (let round = 0; round < 2000; round++) {
    const text = Array.from({ length: below(12) }, () => ['a', '中', '😀'][below(3)]).join('')
    const limit = 1 + below(20)
    const clipped = clip(text, limit)
    assert.ok(clipped.isWellFormed() && clipped.length <= limit)
    assert.ok(
      text.length <= limit ? clipped === text : text.startsWith(clipped.slice(0, -1)) && clipped.length >= limit - 1,
    )
    assert.ok(JSON.parse(toJson([text.slice(0, limit)]))[0].isWellFormed())
  }
})
