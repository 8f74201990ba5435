// A plugin that does what a person does on Harness's page, through the services that the page calls.
// Each connection to $PERSON_SOCKET carries one line, [action, ...arguments], and gets one back.

import { randomUUID } from 'node:crypto'
import { existsSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

export const inject = ['sessionController', 'workspaceRegistry', 'loader']

export function apply(ctx) {
  const sessions = ctx.sessionController
  const text = text => [{ type: 'text', text }]
  const plugin = () => [...ctx.loader.entries()].find(entry => entry.options.id === 'dsh-baton-host')
  const actions = {
    type: (sessionId, mode, message) =>
      sessions.prompt(
        { requestId: randomUUID(), sessionId, mode, content: text(message) },
        new AbortController().signal,
      ),
    queue: (sessionId, itemId, kind, message) =>
      sessions.updateQueue({ sessionId, itemId, action: { kind, content: message && text(message) } }),
    stop: sessionId => sessions.cancel({ sessionId }),
    archive: sessionId => ctx.workspaceRegistry.archiveSession(sessionId),
    // As a hook of the user's may.
    block(sessionId) {
      const refuse = ({ agent }, next) => (agent.id === sessionId ? { kind: 'reject' } : next())
      ctx.on('agent/pre-step', refuse, { prepend: true })
    },
    moveClock(milliseconds) {
      const { now } = Date
      Date.now = () => now() + milliseconds
    },
    blank: cwd => sessions.create({ cwd }),
    sidebar: () => ctx.workspaceRegistry.list().map(({ path, sessionIds }) => ({ path, sessionIds })),
    defaultModel: () => ctx.get('agentDefaultModel').currentSelection(),
    idle: sessionId => ctx.get('agents').get(sessionId)?.status === 'idle',
    // Answers first, and then blocks Harness until the file exists.
    hang(file) {
      const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20)
      setImmediate(() => {
        while (!existsSync(file)) pause()
      })
    },
    // Opens a terminal in the sidebar unless it is open, and describes it.
    terminal: sessionId =>
      ctx.get('terminalController').create(
        ctx.get('agents').get(sessionId),
        { id: 'own', cols: 80, rows: 24 },
        new AbortController().signal,
      ),
    heap() {
      setFlagsFromString('--expose-gc')
      runInNewContext('gc')()
      return process.memoryUsage().heapUsed
    },
    reload: () =>
      plugin()
        .fiber.restart()
        .then(() => {}),
    unload: () => plugin().fiber.dispose(),
  }

  const server = createServer(socket => {
    createInterface({ input: socket }).once('line', async line => {
      const [action, ...args] = JSON.parse(line)
      const answer = await (async () => ({ result: (await actions[action](...args)) ?? null }))().catch(error => ({
        error: String(error),
      }))
      socket.end(`${JSON.stringify(answer)}\n`)
    })
  })
  ctx.effect(() => {
    rmSync(process.env.PERSON_SOCKET, { force: true })
    server.listen(process.env.PERSON_SOCKET)
    return () => server.close()
  })
}
