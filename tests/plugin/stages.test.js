// The stages that end a run, at moments that a test against Harness cannot pick.

import assert from 'node:assert/strict'
import { once } from 'node:events'
import { test } from 'node:test'
import { setImmediate as settle } from 'node:timers/promises'
import { Refusal } from '../../host-plugin/bridge/errors.js'
import { Run } from '../../host-plugin/bridge/runs/run.js'
import { SessionRuns } from '../../host-plugin/bridge/runs/session.js'

const COMPLETED = { state: 'completed' }
const FAILED = { state: 'failed', error: { code: 'AUTH', message: 'no' } }

/** A session with one run whose turn is open. Its worker takes each message up at once. */
function start(...stages) {
  const sent = []
  const worker = {
    isIdle: () => true,
    withdraw() {},
    stop: async () => {},
    send(message) {
      sent.push(message)
      session.track(tracker => tracker.inserted(message.id))
      session.track(tracker => tracker.claimed(message.id))
    },
  }
  const session = new SessionRuns(worker, { ended() {}, reviewed() {} })
  const run = new Run({ run_id: 'hrun-1', state: 'queued' }, { store: { save() {}, path() {} } })
  for (const stage of stages) run.use({ stage: outcome => stage(outcome, run) })
  session.add(run, () => ({ id: run.id }))
  async function endTurn(outcome) {
    session.track(tracker => tracker.turnEnded(outcome))
    await settle()
  }
  return { run, session, sent, endTurn, cancel: () => session.cancel(() => ({ state: 'cancelled' })) }
}

test('a stage sees a failure, tells the worker, and the stages begin again', async () => {
  const seen = []
  const { run, sent, endTurn } = start(
    ({ state }) => void seen.push(state),
    ({ state }) => (state === 'failed' ? { tell: 'go on' } : undefined),
  )
  await endTurn(FAILED)
  assert.deepEqual([run.record.state, sent[1].text, sent[1].steer], ['running', 'go on', false])
  await endTurn(COMPLETED)
  assert.deepEqual([run.record.state, seen], ['completed', ['failed', 'completed']])
})

test('a stage that throws fails the run, as later stages see', async () => {
  const seen = []
  const { run, endTurn } = start(
    () => Promise.reject(new Refusal('check_failed', 'red')),
    ({ error }) => void seen.push(error.code),
  )
  await endTurn(COMPLETED)
  assert.deepEqual([run.record.state, run.record.error.code, seen], ['failed', 'check_failed', ['check_failed']])
})

test('a turn is kept open for the stages, whose message joins it, and stopping the turn stops them', async () => {
  const verdicts = [{ tell: 'mend it' }]
  const { run, session, sent } = start((_, { signal }) => verdicts.pop() ?? once(signal, 'abort').then(() => {}))
  const stopped = Promise.withResolvers()
  await session.beforeTurnEnds(stopped.promise)
  assert.deepEqual([sent[1].steer, session.owners()], [true, [run]])
  const held = session.beforeTurnEnds(stopped.promise)
  await settle()
  assert.equal(run.record.state, 'running')
  stopped.resolve({ state: 'cancelled' })
  await Promise.all([held, run.final])
  assert.equal(run.record.state, 'cancelled')
})

test('a cancel waits for the stage to let go, and no later stage runs', async () => {
  const letGo = Promise.withResolvers()
  const { run, endTurn, cancel } = start(
    (_, run) => {
      run.setPhase('checking')
      return letGo.promise
    },
    () => assert.fail(),
  )
  await endTurn(COMPLETED)
  await cancel()
  await settle()
  assert.deepEqual([run.signal.aborted, run.record.state, run.record.phase], [true, 'running', 'checking'])
  letGo.resolve()
  await run.final
  assert.deepEqual([run.record.state, run.record.phase], ['cancelled', undefined])
})

test('a cancel comes too late for a last stage that cannot be interrupted, unless that stage goes on', async () => {
  for (const [verdict, state] of [[undefined, 'completed'], [{ tell: 'more' }, 'cancelled']]) {
    const written = Promise.withResolvers()
    const { run, sent, endTurn, cancel } = start((_, run) => run.uninterruptible(() => written.promise))
    await endTurn(COMPLETED)
    await cancel()
    assert.equal(run.signal.aborted, false)
    written.resolve(verdict)
    await run.final
    assert.deepEqual([run.record.state, sent.length], [state, 1])
  }
})
