/** Reaching Harness's services. Only the files in this folder call them. */

/** @import { Compare } from '../runs/edits.js' */
/** @import { Context, Harness, Services } from './types.js' */
import { rootOf } from './releases.js'

/**
 * The services, and their members, that every supported release has.
 * @type {{ [Name in keyof Services]?: (keyof NonNullable<Services[Name]>)[] }}
 */
const REQUIRED = {
  profileContext: ['home'],
  sessionController: ['create', 'resolveAgent', 'modelCatalog', 'agents'],
  agents: ['get', 'list', 'create', 'resume', 'currentInitiator'],
  sessions: ['flush'],
  sessionQuery: ['observeSession'],
  sessionPersistence: ['list'],
  sessionTitle: ['get', 'rename'],
  workspaceRegistry: ['list', 'create'],
  agentPresets: [],
  agentDefaultModel: ['currentSelection'],
  llm: ['listProviders', 'listModels'],
  permissionPresets: ['resolve', 'set'],
  sandboxPolicy: ['resolve'],
  subagents: ['listDescendants', 'interrupt'],
  jobs: ['list', 'wait', 'kill'],
  workingDirectory: ['get'],
}

/** An engine's patch turns their rows off by id, which would silently miss a row that a release has renamed. */
const NOT_IN_AN_ENGINE = { webServer: 'serve a port', schedule: 'run schedules' }

/**
 * Looks each service up when it is used, since Harness may reload one at any time.
 * @param {Context} ctx
 */
export function reach(ctx) {
  const root = rootOf(ctx)
  /** @type {ProxyHandler<object>} */
  const services = { get: (_, name) => (name === 'root' ? root : root.get(String(name))) }
  return /** @type {Harness} */ (new Proxy({}, services))
}

/**
 * What the bridge needs and this Harness does not have.
 * @param {Harness} harness
 * @returns {string[]}
 */
export function missingServices(harness) {
  const missing = Object.entries(REQUIRED).flatMap(([name, members]) => {
    const service = Reflect.get(harness, name)
    return service ? members.filter(member => !service[member]).map(member => `${name}.${member}`) : [name]
  })
  if (missing.length || 'composeAgent' in harness.sessionController.agents) return missing
  return ['sessionController.agents.composeAgent']
}

/**
 * Why this Harness, now that it is up, cannot be an engine.
 * @param {Harness} harness
 */
export function whyUnfit(harness) {
  const missing = missingServices(harness)
  if (missing.length) return `it lacks ${missing.join(', ')}`
  const unwanted = Object.entries(NOT_IN_AN_ENGINE).filter(([name]) => Reflect.get(harness, name))
  return unwanted.length ? `it would ${unwanted.map(([, deed]) => deed).join(' and ')}` : undefined
}

/**
 * The line comparison that Harness's own file tools use.
 * @param {Harness} harness
 * @returns {Promise<Compare>}
 */
export async function loadCompare(harness) {
  const { structuredPatch } = await harness.loader.import('diff')
  return (before, after) => structuredPatch('', '', before, after, '', '', { context: 3, timeout: 2000 })?.hunks
}
