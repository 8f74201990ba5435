/** One test file's own machine: a home folder, a project, the scripted model and the real `dsh web`. */

import { execFile, execFileSync, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { FORMAT, RunStore } from '../../../host-plugin/bridge/runs/store.js'

export const support = dirname(fileURLToPath(import.meta.url))
export const repository = resolve(support, '../../..')

const harness = process.env.BATON_TEST_HARNESS ?? join(repository, 'target/harness')
const binary = resolve(process.env.DSH_BATON_BIN ?? join(repository, 'target/debug/dsh-baton'))

/** Retries `check` until it stops throwing, and gives its result. */
export async function eventually(check) {
  for (const limit = Date.now() + 60_000; ; await sleep(25)) {
    try {
      return await check()
    } catch (error) {
      if (Date.now() > limit) throw error
    }
  }
}

export class World {
  // Harness's sandbox may write to /tmp, which would hide faults.
  root = realpathSync(mkdtempSync(join(process.platform === 'win32' ? tmpdir() : '/var/tmp', 'baton-page-')))
  home = join(this.root, 'home')
  project = join(this.home, 'project')
  /** The rows that mount the plugin, until `setup` has linked it into the profile. */
  #plugin = [{ id: 'dsh-baton-host', name: join(repository, 'host-plugin/index.js') }]
  /** All that Harness has printed. */
  output = ''
  env = {
    PATH: dirname(binary) + delimiter + process.env.PATH,
    HOME: this.home,
    DSH_BIN: join(harness, 'bin/dsh'),
    DSH_HOME: join(this.home, '.dsh'),
    DSH_TELEMETRY_DISABLED: '1',
    DEEPSEEK_API_KEY: 'any',
    PKG_NATIVE_CACHE_PATH: join(harness, 'cache'),
    NODE_COMPILE_CACHE: join(harness, 'cache/node'),
  }
  #model
  #window

  static async create() {
    const world = new World()
    mkdirSync(join(world.project, '.git'), { recursive: true })
    world.#model = spawn(join(repository, 'target/debug/examples/scripted-model'), [join(world.root, 'requests')])
    await once(world.#model, 'spawn')
    const [url] = await once(createInterface(world.#model.stdout), 'line')
    world.env.DEEPSEEK_BASE_URL = url
    return world
  }

  /** Writes a file, with its folders, and gives its path. A relative path starts at the project. */
  write(path, content, options) {
    const file = resolve(this.project, path)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, content, options)
    return file
  }

  read(path) {
    return readFileSync(resolve(this.project, path), 'utf8')
  }

  /** Makes the project a repository, with all its files committed. */
  commit() {
    const git = (...words) => execFileSync('git', words, { cwd: this.project, env: this.env })
    git('init', '-q', '-b', 'main')
    git('add', '-A')
    git('-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', 'commit', '-q', '--allow-empty', '-m', 'Start')
  }

  async setup() {
    await this.baton('setup')
    this.#plugin = []
  }

  /** Starts `dsh web` with the plugin. `profile` is the user's own patch, and `overlay` is passed with `--patch`. */
  async openWindow({ profile, overlay = [], imitatesNewer } = {}) {
    const profiles = join(this.env.DSH_HOME, 'profiles')
    if (profile) this.write(join(profiles, 'web/cordis.patch.yml'), JSON.stringify(profile))
    // Harness's own packages resolve only from inside its profiles folder.
    const repair = this.write(join(profiles, 'repair.mjs'), this.read(join(support, 'repair-web.js')))
    const patch = this.write(join(this.root, 'overlay.yml'), JSON.stringify([
      { id: 'workspace-controller', disabled: true },
      { insert: [{ id: 'repair-web', name: repair }, ...this.#plugin] },
      ...overlay,
    ]))
    const options = { cwd: this.project, env: this.env, stdio: ['ignore', 'pipe', 'pipe'] }
    const patches = imitatesNewer ? [join(repository, 'tests/support/newer-harness.yml'), patch] : [patch]
    const words = ['web', ...patches.flatMap(path => ['--patch', path]), '--no-open', '--port', '0']
    const child = spawn(this.env.DSH_BIN, words, options)
    this.#window = { child, closed: once(child, 'exit') }
    this.output = ''
    this.url = await new Promise((found, reject) => {
      const collect = chunk => {
        this.output += chunk
        const url = this.output.match(/(http:\S+\?token=\S+)\s/)?.[1]
        if (url) found(url)
      }
      child.stdout.on('data', collect)
      child.stderr.on('data', collect)
      this.#window.closed.then(() => reject(new Error(`dsh web ended:\n${this.output}`)), reject)
    })
    const greeting = await fetch(this.url, { redirect: 'manual' })
    this.cookie = greeting.headers.getSetCookie().map(cookie => cookie.split(';')[0]).join('; ')
    await eventually(() => this.baton('new-workspace', this.project))
  }

  async closeWindow() {
    this.#window?.child.kill()
    await this.#window?.closed
  }

  /** Posts to one of the page's routes as the signed-in browser would. */
  post(route, body, headers) {
    return fetch(new URL(`/api/dsh-baton/${route}`, this.url), {
      method: 'POST',
      headers: { cookie: this.cookie, 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    })
  }

  /** The answer of one of the page's routes. */
  async call(route, body = {}) {
    return (await this.post(route, body)).json()
  }

  /** The `--json` result of a dsh-baton command, on the window. */
  baton(...words) {
    return this.#command('host', words)
  }

  /** The same, on an engine. */
  headless(...words) {
    return this.#command('headless', words)
  }

  async #command(backend, [command, ...rest]) {
    const options = { cwd: this.project, env: { ...this.env, DSH_BATON_BACKEND: backend } }
    return JSON.parse((await promisify(execFile)(binary, [command, '--json', ...rest], options)).stdout)
  }

  /** Runs a task in a new session, and gives that session's id. */
  async newSession(...options) {
    return (await this.baton('run', ...options, 'hello')).session_id
  }

  /** Runs a task in a new session, and gives the request that the model received for it. */
  async nextRequest(...options) {
    await this.newSession(...options)
    const requests = this.read(join(this.root, 'requests')).trimEnd().split('\n').map(line => JSON.parse(line))
    return requests.findLast(request => request.tools?.length)
  }

  /** Records `count` runs that finished two days ago or earlier. */
  writeRuns(count) {
    const store = new RunStore(join(this.home, '.dsh-baton'))
    for (const folder of ['runs', 'days']) mkdirSync(join(store.home, folder), { recursive: true, mode: 0o700 })
    for (let index = count - 1; index >= 0; index--) {
      const time = Date.now() - (48 * 60 + index) * 60_000
      store.create({
        format: FORMAT, run_id: `hrun-${randomUUID()}`, session_id: `session-${randomUUID()}`, state: 'completed',
        backend: 'headless', host: 'gone', cwd: this.project, title: `Old task ${index}`, sender: 'Claude',
        reply: 'Done. '.repeat(500), usage: { input_tokens: 18_000, output_tokens: 900 },
        changes: { files: [{ path: 'src/main.rs', added: 12, deleted: 3 }] },
        sent_at: time - 42_000, active_at: time, ended_at: time,
      })
    }
  }

  async close() {
    await this.closeWindow()
    this.#model.stdin.end()
    await this.baton('stop', '--force')
    rmSync(this.root, { recursive: true, maxRetries: 5 })
  }
}
