/** A real handshake with an MCP server, by the client library that Harness itself connects with. */

/** @import { ChildProcessWithoutNullStreams } from 'node:child_process' */
/** @import { Context, ProbeResult } from './harness.js' */
/** @import { Handshake } from './types.js' */
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { loadPackage, serviceIfAny } from './harness.js'
import { Refusal, causeOf } from './refusal.js'

const GRACE_MS = 400
const STDERR_LINES = 16
const STDERR_LINE_CHARS = 2000
/** What a runtime prints round an error's message. */
const NOISE = /^\s*(at .*|\^+|Node\.js v.*)?$/

/**
 * @typedef {{ transport: 'stdio', command: string, args: string[], env: Record<string, string>, cwd: string }} Stdio
 * @typedef {{ transport: 'streamable-http', url: string, headers: Record<string, string> }} Http
 */

/**
 * Newer Harnesses have a probe of their own, which also knows OAuth and stored credentials. Errors other than refusals
 * are not yet redacted.
 * @param {Context} ctx
 * @param {Record<string, unknown>} config
 * @param {AbortSignal} signal Ends it as timed out.
 */
export async function probe(ctx, config, signal) {
  const host = serviceIfAny(ctx, 'mcpClientHost')
  return host ? handshakeOf(host.probe(config, { signal }), signal) : connect(ctx, Object(config), signal)
}

/**
 * @param {Promise<ProbeResult>} probing One of Harness's own probes.
 * @param {AbortSignal} signal
 * @returns {Promise<Handshake>}
 */
export async function handshakeOf(probing, signal) {
  const result = await probing.catch(error => ({ ok: /** @type {const} */ (false), message: causeOf(error) }))
  if (!result.ok) throw signal.aborted ? new Refusal('probe-timeout') : new Error(result.message)
  const { name = '', version = '' } = result.serverInfo ?? {}
  return { server: `${name} ${version}`.trim(), tools: result.toolNames, ms: Math.round(result.durationMs) }
}

/**
 * @param {Context} ctx
 * @param {Stdio | Http} config
 * @param {AbortSignal} signal
 * @returns {Promise<Handshake>}
 */
async function connect(ctx, config, signal) {
  const started = performance.now()
  if (signal.aborted) throw new Refusal('probe-timeout')
  const expired = once(signal, 'abort').then(() => Promise.reject(new Refusal('probe-timeout')))
  // It also rejects after a probe that ended in time.
  expired.catch(() => {})
  const sdk = await loadPackage(ctx, 'mcpSdk')

  /**
   * @param {{ close(): Promise<void> }} transport
   * @param {'auto' | 'legacy'} mode
   */
  async function shakeHands(transport, mode) {
    const client = new sdk.Client({ name: 'dsh-baton-probe', version: '1' }, { versionNegotiation: { mode } })
    async function converse() {
      await client.connect(transport)
      /** @type {{ name: string }[]} */
      const tools = client.getServerCapabilities()?.tools ? (await client.listTools()).tools : []
      const { name = '', version = '' } = client.getServerVersion() ?? {}
      const ms = Math.round(performance.now() - started)
      return { server: `${name} ${version}`.trim(), tools: tools.map(tool => tool.name), ms }
    }
    try {
      return await Promise.race([converse(), expired])
    } finally {
      await transport.close()
    }
  }

  if (config.transport !== 'stdio') {
    const options = { requestInit: { headers: config.headers } }
    const transport = new sdk.StreamableHTTPClientTransport(new URL(config.url), options)
    return shakeHands(transport, 'auto')
  }

  const { default: spawn } = await loadPackage(ctx, 'spawn')
  const { scrubbedParentEnv } = await loadPackage(ctx, 'subprocess')
  const env = { ...scrubbedParentEnv(), ...config.env }
  const options = { env, cwd: config.cwd || undefined, detached: process.platform !== 'win32', windowsHide: true }
  const { command, args } = config
  /** @param {'auto' | 'legacy'} mode */
  async function attempt(mode) {
    const transport = new ProcessTransport(() => spawn(command, args, options))
    try {
      return await shakeHands(transport, mode)
    } catch (error) {
      if (error instanceof Refusal || error instanceof sdk.ProtocolError || !transport.stderr.length) throw error
      throw new Error(transport.stderr.join('\n'))
    }
  }
  // An older server may exit or stall on the newer opening, whereas a newer one answers the older with an error.
  return attempt('legacy').catch(error => error instanceof sdk.ProtocolError ? attempt('auto') : Promise.reject(error))
}

/** The library's own stdio transport stops only the process that it started, and `npx` or a shell has children. */
class ProcessTransport {
  /** @type {string[]} The last lines. */
  stderr = []
  /** @type {((message: unknown) => void) | undefined} */
  onmessage
  /** @type {(() => void) | undefined} */
  onclose
  /** @type {ChildProcessWithoutNullStreams | undefined} */
  #child
  /** @type {Promise<void> | undefined} */
  #stopped
  #spawn

  /** @param {() => ChildProcessWithoutNullStreams} spawn */
  constructor(spawn) {
    this.#spawn = spawn
  }

  async start() {
    const child = this.#child = this.#spawn()
    // A failure to start rejects below, and any later one shows as the connection closing.
    for (const emitter of [child, child.stdin]) emitter.on('error', () => {})
    child.on('close', () => this.onclose?.())
    createInterface(child.stderr).on('line', line => {
      // Dropped whole: a secret that was cut in two would not be recognised.
      if (NOISE.test(line) || line.length > STDERR_LINE_CHARS) return
      this.stderr = [...this.stderr, line].slice(-STDERR_LINES)
    })
    createInterface(child.stdout).on('line', line => {
      try {
        this.onmessage?.(JSON.parse(line))
      } catch {
        // Servers print banners, and Harness skips them too.
      }
    })
    await once(child, 'spawn')
  }

  /** @param {unknown} message */
  async send(message) {
    this.#child?.stdin.write(`${JSON.stringify(message)}\n`)
  }

  close() {
    return this.#stopped ??= stopTree(this.#child)
  }
}

/** @param {ChildProcessWithoutNullStreams} [child] */
async function stopTree(child) {
  if (!child?.pid) return
  const { pid } = child
  if (process.platform === 'win32') {
    await new Promise(done => execFile('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true }, done))
  } else {
    const running = child.exitCode === null && child.signalCode === null
    const exited = running && new Promise(done => child.once('exit', done))
    child.stdin.end()
    for (const signal of ['SIGTERM', 'SIGKILL']) {
      try {
        process.kill(-pid, signal)
      } catch {
        // Nothing is left of the group.
      }
      await Promise.race([exited, sleep(GRACE_MS)])
    }
  }
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy()
}
