/**
 * An imitation of `@deepseek-ai/dsh-mcp-manager`, which the pinned Harness lacks. It has the manager's calls and shapes
 * and its settings are Harness's real ones, but it starts no server: a server's `command` names the state to report.
 */

import z from '@deepseek-ai/schemastery'

const Server = z.object({
  transport: z.string(),
  command: z.string().default(''),
  args: z.array(String).default([]),
  env: z.dict(String).default({}),
  url: z.string().default(''),
  enabled: z.boolean().default(true),
})

export const Config = z.object({ servers: z.dict(Server).default({}).volatile() })

export function apply(ctx, config) {
  const complaint = ({ args, env }) => `refused ${args.at(-1)} and ${Object.values(env)}`
  const statusOf = server => ({
    state: server.enabled ? server.command : 'disabled',
    lastError: server.command === 'failed' ? complaint(server) : undefined,
  })
  ctx.provide('mcpManager', {
    config,
    list: () => [
      ...Object.entries(config.servers.get()).map(([name, server]) => ({ name, status: statusOf(server) })),
      { name: 'registered', status: { state: 'waiting-authorization' } },
    ],
    async *watch(signal) {
      while (!signal.aborted) {
        yield this.list()
        const { promise, resolve } = Promise.withResolvers()
        const stop = ctx.on('loader/volatile-update', resolve)
        await promise
        stop()
      }
    },
    async probe(name) {
      const server = config.servers.get()[name]
      if (server.command === 'failed') return { ok: false, stage: 'connect', message: complaint(server) }
      return { ok: true, serverInfo: { name, version: '2.0' }, toolNames: ['ask'], durationMs: 12.5 }
    },
  })
}
