/**
 * A small MCP server with two tools. Imported, it gives `respond`; run, it serves stdio.
 *
 * `mcp-server.js PIDS [MODE]` appends its pid to the file PIDS. Modes: `hang` never answers, and starts a child that
 * ignores SIGTERM; `crash` prints its token and exits; `modern` refuses `initialize`; `bare` has no tools.
 */

import { spawn } from 'node:child_process'
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'

export function respond({ id, method }, mode) {
  const serverInfo = { name: 'fixture', version: '1.2.3' }
  const capabilities = mode === 'bare' ? {} : { tools: {} }
  const tools = ['search', 'fetch'].map(name => ({ name, description: name, inputSchema: { type: 'object' } }))
  const _meta = { 'io.modelcontextprotocol/serverInfo': serverInfo }
  const modern = { resultType: 'complete', ttlMs: 0, cacheScope: 'private', _meta }
  const discovery = { ...modern, supportedVersions: ['2026-07-28'], capabilities }
  const result = mode === 'modern'
    ? { 'server/discover': discovery, 'tools/list': { ...modern, tools } }
    : { initialize: { protocolVersion: '2025-06-18', serverInfo, capabilities }, 'tools/list': { tools } }
  const outcome = result[method] ? { result: result[method] } : { error: { code: -32601, message: 'no such method' } }
  return id === undefined ? undefined : JSON.stringify({ jsonrpc: '2.0', id, ...outcome })
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [pids, mode] = process.argv.slice(2)
  appendFileSync(pids, `${process.pid}\n`)
  if (mode === 'crash') {
    console.error(`rejected ${process.env.SERVICE_LOGIN}, inherited ${process.env.DEEPSEEK_API_KEY}`)
    process.exit(1)
  }
  if (mode === 'hang') {
    const child = spawn(process.execPath, ['-e', 'process.on("SIGTERM", () => {}); setTimeout(() => {}, 120_000)'])
    appendFileSync(pids, `${child.pid}\n`)
  } else {
    for await (const line of createInterface(process.stdin)) {
      const answer = respond(JSON.parse(line), mode)
      if (answer) console.log(answer)
    }
  }
}
