// A plugin that measures from inside Harness. Each connection to $PROBE_SOCKET names a figure, and gets it in ms.

import { rmSync } from 'node:fs'
import { createServer } from 'node:net'

export const inject = ['sessionController']

/** @param {any} ctx */
export function apply(ctx) {
  // The clock that the benchmark's own process reads too.
  const now = () => Number(process.hrtime.bigint()) / 1e6
  let turnEnded = 0
  ctx.on('session/event', (_, event) => event.type === 'turn/end' && (turnEnded = now()), { prepend: true })
  const figures = {
    turnEnded: () => turnEnded,
    async ownList() {
      const started = now()
      JSON.stringify(await ctx.sessionController.list({}, new AbortController().signal))
      return now() - started
    },
  }
  const server = createServer(socket => socket.once('data', async name => socket.end(String(await figures[name]()))))
  ctx.effect(() => {
    rmSync(process.env.PROBE_SOCKET, { force: true })
    server.listen(process.env.PROBE_SOCKET)
    return () => server.close()
  })
}
