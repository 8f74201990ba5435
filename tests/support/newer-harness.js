// Gives the pinned Harness the shapes of 0.2.2-rc.5, as its source has them, and one of 0.2.3. It is an imitation: only
// dsh-baton's plugin is shown the new shapes, since the rest of this Harness still needs the old ones.

import { readFileSync, rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { getCallSites } from 'node:util'

export const name = 'newer-harness'

const ORIGINAL = Symbol.for('cordis.original')

/** Whether the nearest caller, past this file and the framework's proxies, is dsh-baton's plugin. */
function isOurCall() {
  const isBetween = file => !/[\\/]/.test(file) || /newer-harness\.js|[\\/]cordis[\\/]/.test(file)
  const caller = getCallSites(12).find(({ scriptName }) => !isBetween(scriptName))
  return /[\\/](host-plugin|dsh-baton-host|app[\\/]host)[\\/]/.test(caller?.scriptName ?? '')
}

/** Makes the plugin get `shown(the real value)` for a property. */
function disguise(object, property, shown = () => undefined) {
  const target = object[ORIGINAL] ?? object
  let real = target[property]
  Object.defineProperty(target, property, {
    configurable: true,
    get: () => (isOurCall() ? shown(real) : real),
    set(value) {
      real = value
    },
  })
  return () => real
}

function add(object, members) {
  Object.assign(object[ORIGINAL] ?? object, members)
}

export function apply(ctx) {
  imitateFramework(ctx)
  imitateProfile(ctx)
  ctx.inject(['sessionController', 'agents', 'agentPresets'], imitateModels)
  ctx.inject(['subagents', 'agents'], imitateSubagents)
  ctx.inject(['sandboxPolicy', 'workingDirectory'], imitateSandbox)
  ctx.inject(['tools', 'userQuestions', 'fs', 'workingDirectory'], imitateTools)
}

function imitateFramework(ctx) {
  const { root } = ctx
  root[Symbol.for('cordis.root')] = root
  const imitate = fiber => {
    if ('effectiveConfig' in fiber) return
    const evaluated = disguise(fiber, 'config', () => fiber._config)
    Object.defineProperty(fiber, 'effectiveConfig', { get: evaluated })
    if (fiber.runtime?.name !== 'dsh-baton-host') return
    if (fiber.state === 2) throw new Error('the imitation came too late')
    disguise(fiber.ctx, 'root', () => {
      throw new Error('cannot get property "root" without inject')
    })
  }
  for (const runtime of ctx.registry.values()) for (const fiber of runtime.fibers) imitate(fiber)
  ctx.on('internal/plugin', imitate, { global: true })

  // Later releases need Ajv only for their own development.
  const loader = ctx.get('loader')
  disguise(loader, 'import', real => async name => {
    if (name.startsWith('ajv')) throw new Error(`cannot find ${name}`)
    const loaded = await real.call(loader, name)
    return name.endsWith('/dsh-agent-instructions') ? withTwoBudgets(loaded) : loaded
  })
}

/** The home files have a budget apart from the project's. Their two texts are only joined, not framed as one. */
function withTwoBudgets(instructions) {
  function renderAgentInstructions(files, options) {
    const isInHome = ({ displayPath }) => /^[~$]/.test(displayPath)
    const chains = [...Map.groupBy(files, isInHome).values()]
      .map(chain => instructions.renderAgentInstructions(chain, options))
    const all = field => chains.flatMap(chain => chain[field])
    return { text: all('text').join(''), omitted: all('omitted'), truncated: all('truncated') }
  }
  async function loadBaselineInstructions(options) {
    const files = await instructions.discoverBaselineInstructionFiles(options)
    const read = file => ({ ...file, content: readFileSync(file.absolutePath, 'utf8') })
    return renderAgentInstructions(files.map(read), options)
  }
  return { ...instructions, renderAgentInstructions, loadBaselineInstructions }
}

function imitateProfile(ctx) {
  const profile = ctx.get('profileContext')
  disguise(profile, 'overlays')
  const patches = process.argv.filter((_, at) => process.argv[at - 1] === '--patch')
  add(profile, { overlayPaths: patches.map(path => resolve(path)) })
}

function imitateModels(ctx) {
  const controller = ctx.sessionController.agents
  const selectionFor = disguise(controller, 'selectionFor')().bind(controller)
  const selectForNextRequest = disguise(controller, 'selectForNextRequest')().bind(controller)
  add(ctx.agentPresets, { presetForSession: session => controller.presetForSession(session) })
  const giveModel = agent => {
    const select = selection => selectForNextRequest(agent, selection)
    agent.model = { current: () => selectionFor(agent).current, select }
  }
  ctx.on('agent/created', ({ agent }) => giveModel(agent), { global: true, prepend: true })
  // The options, and not the user's default, give a new session its effort.
  const { agents } = ctx
  for (const name of ['create', 'resume']) {
    disguise(agents, name, real => async function ({ agentOptions, ...options }) {
      const { provider, model } = agentOptions
      const handle = await real.call(this, { ...options, agentOptions: { provider, model } })
      if (name === 'create') handle.agent.model.select(agentOptions)
      return handle
    })
  }
}

function imitateSubagents(ctx) {
  for (const name of ['listChildren', 'drainChildren']) disguise(ctx.subagents, name)
  const rootOf = agent => {
    const { origin, parentSession } = agent.session.header
    return origin === 'subagent' ? rootOf(ctx.agents.get(parentSession)) : agent
  }
  add(ctx.subagents, { rootOf })
  const nameParent = info => void (info.parentSessionId = ctx.agents.get(info.id)?.session.header.parentSession)
  ctx.on('subagent/start', nameParent, { global: true, prepend: true })
}

/** The writable root follows the working directory. */
function imitateSandbox(ctx) {
  const policy = ctx.sandboxPolicy[ORIGINAL] ?? ctx.sandboxPolicy
  const { resolve } = policy
  policy.resolve = function (request) {
    const resolved = resolve.call(this, request)
    return request?.session ? { ...resolved, workspaceRoot: ctx.workingDirectory.get(request.session) } : resolved
  }
}

function imitateTools(ctx) {
  const schemas = disguise(ctx.tools, 'schemas')
  add(ctx.tools, {
    getAll(scope) {
      return schemas().call(this, scope)
    },
  })
  const register = (name, execute) =>
    ctx.tools.register({
      name,
      description: name,
      parameters: { type: 'object' },
      output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
      execute,
    })

  register('apply_patch', async ({ delete: path }, call) => {
    const target = await ctx.fs.resolve(path, { cwd: ctx.workingDirectory.get(call.agent.session) })
    await ctx.waterfall('fs/delete-intent', target, call, () => undefined)
    rmSync(ctx.fs.processPath(target))
    return 'deleted'
  })
  register('enter_worktree', async ({ path }, { agent }) => {
    await ctx.workingDirectory.set(agent, path)
    return 'entered'
  })
  // A permission that is asked for as a question.
  register('use_connector', async (_, { agent, signal }) => {
    const question = {
      id: 'grant',
      question: 'Let this session read your calendar?',
      detail: 'It can see every event.',
      options: [{ label: 'Always' }, { label: 'Allow' }, { label: 'Deny' }],
      intent: { kind: 'approval', approve: 'Allow', reject: 'Deny', always: 'Always', subject: { name: 'Calendar' } },
    }
    const { answers } = await ctx.userQuestions.ask({ questions: [question], agent, signal })
    return `chose ${answers[0].selected}`
  })
}
