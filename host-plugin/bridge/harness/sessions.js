/**
 * Getting hold of a session's agent. A Harness keeps a session locked while its agent is loaded. A window loads agents
 * as its own UI does, for good; an engine keeps each handle, so that it can let go as soon as the work is over.
 */

/** @import { ActiveRuns } from '../runs/active.js' */
/** @import { Sidebar } from './sidebar.js' */
/** @import { Agent, AgentHandle, Harness } from './types.js' */
import { randomUUID } from 'node:crypto'
import { Refusal, blankTitle, codeOf, unknownSession } from '../errors.js'
import { providePreset } from './deferred.js'
import { agentOptions } from './releases.js'

/**
 * Reads a session without loading or locking it. Dispose of the result.
 * @param {Harness} harness
 * @param {string} sessionId
 */
export async function observe(harness, sessionId) {
  if (!/^[\w-]{1,128}$/.test(sessionId)) throw unknownSession(sessionId)
  return harness.sessionQuery.observeSession(sessionId).catch(error => {
    throw codeOf(error) === 'SESSION_QUERY_SESSION_NOT_FOUND' ? unknownSession(sessionId) : error
  })
}

/**
 * The folder that a session may write in. It is the one that it was started in, unless a release lets it move.
 * @param {Harness} harness
 * @param {Agent} agent
 */
export const folderOf = ({ sandboxPolicy }, { session }) => sandboxPolicy.resolve({ session }).workspaceRoot

export class Sessions {
  /** @type {Map<string, AgentHandle>} */
  #handles = new Map()
  /** @type {Map<string, Promise<unknown>>} */
  #queues = new Map()
  #given

  /**
   * @param {{
   *   harness: Harness, isEngine: boolean, active: ActiveRuns, sidebar: Sidebar, lifetime: { open: boolean },
   *   warn: (error: unknown) => void,
   * }} given
   */
  constructor(given) {
    this.#given = given
    this.harness = given.harness
  }

  /**
   * Runs `task` after those already queued for the session, so that sends, cancels and letting go never interleave.
   * @template T
   * @param {string} sessionId
   * @param {() => Promise<T>} task
   */
  inTurn(sessionId, task) {
    const result = (this.#queues.get(sessionId) ?? Promise.resolve()).then(task)
    const forgetIfLast = () => {
      if (this.#queues.get(sessionId) === tail) this.#queues.delete(sessionId)
    }
    /** @type {Promise<unknown>} */
    const tail = result.catch(() => {}).then(forgetIfLast)
    this.#queues.set(sessionId, tail)
    return result
  }

  /**
   * The session's agent, if this Harness has it loaded.
   * @param {string} sessionId
   * @param {{ mustHold?: boolean, mustExist?: boolean }} demands
   */
  async loaded(sessionId, { mustHold, mustExist }) {
    const agent = this.harness.agents.get(sessionId)
    if (!agent && mustHold) throw new Refusal('not_held', `this Harness does not have ${sessionId} open`)
    if (!agent && mustExist) {
      const seen = await observe(this.harness, sessionId)
      seen[Symbol.dispose]()
    }
    return agent
  }

  /**
   * @template T
   * @param {string} cwd
   * @param {string | undefined} preset
   * @param {(agent: Agent) => Promise<T>} use
   */
  async withNew(cwd, preset, use) {
    const { sessionController, agents } = this.harness
    if (!this.#given.isEngine) {
      const { sessionId } = await sessionController.create({ cwd, agentPreset: preset })
      // Filing it rewrites the whole registry, which the turn need not wait for.
      const filed = this.#given.sidebar.file(sessionId, cwd).catch(this.#given.warn)
      return this.withExisting(sessionId, false, use).finally(() => filed)
    }
    const sessionId = `session-${randomUUID()}`
    const { agentPreset, setup } = await this.#compose(preset)
    const options = { sessionId, meta: { cwd, agentPreset }, setup, agentOptions: agentOptions(this.harness) }
    this.#handles.set(sessionId, await agents.create(options))
    const result = await this.withExisting(sessionId, false, use)
    this.#given.sidebar.note(sessionId, 'new')
    return result
  }

  /**
   * @template T
   * @param {string} sessionId
   * @param {boolean | undefined} mustHold
   * @param {(agent: Agent) => Promise<T>} use
   */
  withExisting(sessionId, mustHold, use) {
    const used = this.inTurn(sessionId, async () => {
      const agent = (await this.loaded(sessionId, { mustHold })) ?? (await this.#load(sessionId))
      if (agent.session.header.origin === 'subagent') throw subagentSession(sessionId)
      return use(agent)
    })
    this.releaseIfUnused(sessionId)
    return used
  }

  /**
   * Lets go of a session that an engine holds, unless it has work by then.
   * @param {string} sessionId
   */
  releaseIfUnused(sessionId) {
    this.inTurn(sessionId, async () => {
      const handle = this.#handles.get(sessionId)
      if (!handle || this.#given.active.session(sessionId) || !this.#given.lifetime.open) return
      this.#handles.delete(sessionId)
      await handle.dispose()
      this.#given.sidebar.note(sessionId, 'changed')
    }).catch(this.#given.warn)
  }

  /** @param {{ session_id: string, title: string, if_held?: boolean }} params */
  rename({ session_id, title, if_held }) {
    if (!title.trim()) throw blankTitle()
    return this.withExisting(session_id, if_held, async agent => {
      const accepted = this.setTitle(agent, title)
      await this.flush(agent)
      return { session_id, title: accepted }
    })
  }

  /**
   * @param {Agent} agent
   * @param {string} title
   * @returns {string} The title as Harness keeps it, which may be shorter.
   */
  setTitle(agent, title) {
    return this.harness.sessionTitle.rename(agent.session, title).title
  }

  /**
   * @param {Agent} agent
   * @returns {string | undefined}
   */
  titleOf(agent) {
    return this.harness.sessionTitle.get(agent.session)?.title
  }

  /**
   * Resolves once all that has happened in the session is on disk.
   * @param {Agent} agent
   */
  flush(agent) {
    return this.harness.sessions.flush(agent.session)
  }

  /** @param {string | undefined} preset */
  async #compose(preset) {
    await providePreset(this.harness, preset)
    return this.harness.sessionController.agents.composeAgent(preset)
  }

  /** @param {string} sessionId */
  async #load(sessionId) {
    const { sessionController, agents } = this.harness
    const seen = await observe(this.harness, sessionId)
    try {
      if (seen.header.origin === 'subagent') throw subagentSession(sessionId)
      if (!this.#given.isEngine) {
        const found = await sessionController.resolveAgent(sessionId)
        if ('error' in found) throw found.error
        return found.agent
      }
      // Any other `setup` would change the session's preset, model and effort.
      const { setup } = await this.#compose(seen.projections?.values.agentPreset ?? undefined)
      const options = { resumeSessionId: sessionId, setup, agentOptions: agentOptions(this.harness) }
      const handle = await agents.resume(options)
      this.#handles.set(sessionId, handle)
      return handle.agent
    } catch (error) {
      const held =
        codeOf(error) === 'session/writer-held' || /** @type {Error} */ (error).name === 'SessionAlreadyOwnedError'
      if (!held) throw error
      const fix = 'install the plugin there with `dsh-baton setup`, or quit that Harness'
      throw new Refusal('session_held', `${sessionId} is open in another Harness; ${fix}`)
    } finally {
      seen[Symbol.dispose]()
    }
  }
}

/** @param {string} sessionId */
const subagentSession = sessionId =>
  new Refusal('usage', `${sessionId} is a sub-agent's session; use its parent's instead`)
