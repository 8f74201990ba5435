/** Which commands a result shows, for every short history of them. */

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Commands } from '../../host-plugin/bridge/runs/commands.js'
import { endOf } from '../../host-plugin/bridge/text.js'

const LENGTH = 8
const KINDS = [place => [`good ${place}`, 0], place => [`bad ${place}`, 1], place => [`piped ${place} | cat`, 0]]

test('five are shown, in order, with the newest two and the newest three failures before them', () => {
  for (let mix = 0; mix < KINDS.length ** LENGTH; mix++) {
    const history = [...mix.toString(KINDS.length).padStart(LENGTH, '0')].map((kind, place) => KINDS[kind](place))
    const commands = new Commands()
    for (const [text, exit] of history) commands.ended(commands.started(text), exit, 'output')
    const texts = history.map(([text]) => text)
    const shown = commands.fields.commands.map(({ command }) => command)
    const failures = texts.slice(0, -2).filter(text => text.startsWith('bad'))
    assert.deepEqual(shown, texts.filter(text => shown.includes(text)))
    assert.equal(shown.length, 5)
    for (const text of [...failures.slice(-3), ...texts.slice(-2)]) assert.ok(shown.includes(text), `${text}: ${texts}`)
    for (const { command, tail } of commands.fields.commands) {
      assert.equal(Boolean(tail), !command.startsWith('good') || command === texts.at(-1))
    }
  }
})

test('the end of an output keeps its limits and whole characters', () => {
  for (let chars = 2; chars < 30; chars++) {
    for (const text of ['😀'.repeat(10), `a${'😀'.repeat(10)}b`, 'one\r\ntwo\nthree\nfour\n\n']) {
      const end = endOf(text, { lines: 3, chars })
      assert.ok(end.isWellFormed() && end.length <= chars && end.split('\n').length <= 3, JSON.stringify(end))
      assert.ok(text.trimEnd().endsWith(end.replace(/^…/, '')))
    }
  }
})
