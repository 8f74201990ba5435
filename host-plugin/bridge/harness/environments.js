/**
 * Gives each delegated session's commands the environment of its sender. Harness has one environment for the whole
 * process, and marks each command with its session in `DSH_SESSION_ID`, the persistent shell included. What senders
 * send is held in memory alone, for as long as the session is loaded.
 */

/** @import { Environment } from '../runs/options.js' */
/** @import { Variables } from '../runs/worktrees.js' */
/** @import { Spawn } from './subprocess.js' */
/** @import { Agent, Harness, Session } from './types.js' */
import { getPriority } from 'node:os'
import { isDeepStrictEqual } from 'node:util'
import { isDelegated, isTaskFolder, parentOf, topOf } from './delegated.js'
import { isLostInShim, surround } from './shim.js'
import { intercept } from './subprocess.js'

/**
 * Gives the variables that it changes, with `undefined` for one that it takes away.
 * @typedef {(variables: Variables, command: { session: Session, mode: string }) => Variables | undefined} Adjustment
 *   `variables` are Harness's own under the sender's. For a sub-agent's command, `session` is the one at the top.
 */

/** What Harness hides from commands. */
const HIDDEN = /KEY|PASSWORD|SECRET|TOKEN|^DSH_/i

/** The desktop app's launcher sets it for Harness itself. Any Electron program that saw it would start as Node. */
const NOT_FOR_TASKS = { ELECTRON_RUN_AS_NODE: undefined }

/** @type {WeakMap<Session, Environment | undefined>} */
const environments = new WeakMap()

/** By the id of an unfinished run. @type {Map<string, Environment | undefined>} */
const ofRuns = new Map()

/** The persistent shells of each session. @type {WeakMap<Session, Set<{ terminate(): Promise<void> }>>} */
const shells = new WeakMap()

/**
 * From now on the agent's commands have `environment`, or with none, Harness's own. A persistent shell cannot change
 * its environment, so one that has another is ended; Harness tells the worker, and starts a new one.
 * @param {Agent} agent
 * @param {Environment | undefined} environment
 */
export async function useEnvironment({ session }, environment) {
  const stale = isDeepStrictEqual(environments.get(session), environment) ? [] : [...(shells.get(session) ?? [])]
  environments.set(session, environment)
  await Promise.all(stale.map(shell => shell.terminate()))
}

/**
 * Until the result is called, a command that names this run in `DSH_BATON_RUN` has `environment`. A run's check may
 * come after a later run has given the session another.
 * @param {string} runId
 * @param {Environment | undefined} environment
 */
export function keepEnvironment(runId, environment) {
  ofRuns.set(runId, environment)
  return () => void ofRuns.delete(runId)
}

/**
 * Applies the environments until the result is called.
 * @param {Harness} harness
 * @param {string} home
 * @param {Adjustment[]} adjustments Called in order before each command of a delegated session, or in a task's folder.
 */
export function applyEnvironments(harness, home, adjustments) {
  /**
   * A person's terminal in the sidebar names its session too, but runs outside the sandbox, and lacks `DSH_SHELL`.
   * @param {Spawn} spawn
   */
  const ownerOf = ({ env }) => (env?.DSH_SHELL ? harness.agents.get(env.DSH_SESSION_ID ?? '')?.session : undefined)

  /**
   * @param {Spawn} spawn
   * @param {Session | undefined} session
   */
  function prepare(spawn, session) {
    if (!session || !(isDelegated(harness, session) || isTaskFolder(home, session.header.cwd))) return spawn
    const runId = spawn.env?.DSH_BATON_RUN ?? ''
    const environment = ofRuns.has(runId) ? ofRuns.get(runId) : environmentOf(harness, session)
    const { variables: sent, umask, nice } = environment ?? {}
    const command = { session: topOf(harness, session), mode: harness.sandboxPolicy.resolve({ session }).mode }
    const own = visible(process.env)
    /** @type {Variables} */
    const wanted = { ...own, ...visible(sent ?? {}), ...NOT_FOR_TASKS }
    for (const adjust of adjustments) Object.assign(wanted, adjust({ ...wanted }, command))
    // What the tool sets wins, such as `TERM=dumb`, as it does over Harness's own.
    const fixed = visible(spawn.env ?? {})
    /** @type {(entry: [string, string | undefined]) => boolean} */
    const isNeeded = ([name, value]) => !(name in fixed) && (value !== own[name] || isLostInShim(name))
    const changes = Object.entries(wanted).filter(isNeeded)
    const nicer = nice === undefined ? 0 : nice - getPriority()
    return surround(spawn, { variables: Object.fromEntries(changes), umask, nicer })
  }

  const stops = [
    intercept(harness, 'spawn', (spawn, start) => start(prepare(spawn, ownerOf(spawn)))),
    intercept(harness, 'spawnTerminal', async (spawn, start) => {
      const owner = ownerOf(spawn)
      const shell = await start(prepare(spawn, owner))
      if (owner) keepShell(owner, shell)
      return shell
    }),
    // A sub-agent may outlast its run, and must not take on the next sender's environment.
    harness.root.on('subagent/start', ({ id }) => {
      const child = harness.agents.get(id)?.session
      const parent = child && parentOf(harness, child)
      if (parent) environments.set(child, environmentOf(harness, parent))
    }),
  ]
  return () => stops.forEach(stop => stop())
}

/**
 * @param {Harness} harness
 * @param {Session} session
 * @returns {Environment | undefined}
 */
function environmentOf(harness, session) {
  return environments.get(environments.has(session) ? session : topOf(harness, session))
}

/**
 * @param {Session} session
 * @param {{ terminate(): Promise<void>, done: Promise<unknown> }} shell
 */
function keepShell(session, shell) {
  const open = shells.get(session) ?? new Set()
  shells.set(session, open.add(shell))
  const forget = () => open.delete(shell)
  shell.done.then(forget, forget)
}

/**
 * The variables that a command may see, in one spelling on Windows, where names have no case.
 * @param {Variables} variables
 * @returns {Variables}
 */
function visible(variables) {
  const shown = Object.entries(variables).filter(([name]) => !HIDDEN.test(name))
  const spelt = process.platform === 'win32' ? shown.map(([name, value]) => [name.toUpperCase(), value]) : shown
  return Object.fromEntries(spelt)
}
