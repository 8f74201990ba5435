/** The Skills tab: a session's catalog, and a switch that lives in each skill's own file. */

/** @import { CatalogSkill, Context } from './harness.js' */
/** @import { Tab } from './types.js' */
import { presets, service, sessionOf } from './harness.js'
import { Refusal } from './refusal.js'
import { SkillFile } from './skill-file.js'
import { readState, writeState } from './state.js'
import { labelOf, readText, realTarget, replaceText } from './user-files.js'

/** How long a switch waits for Harness's file watcher, which a profile can turn off. */
const WATCHER_MS = 5000

/**
 * @param {Context} ctx
 * @param {string} home
 * @returns {Tab<'skills'>}
 */
export function skillsTab(ctx, home) {
  /** @param {() => void} listener */
  const onChange = listener => ctx.on('skills/change', listener, { global: true })

  return {
    routes: {
      'skills/list': {
        fields: { sessionId: 'string' },
        async handle({ sessionId }) {
          const { cwd, skills } = await catalogOf(ctx, sessionId)
          return {
            folder: labelOf(cwd),
            skills: skills.map(skill => ({
              name: skill.name,
              description: skill.description,
              path: skill.path && labelOf(skill.path),
              model: skill.invocation.modelInvocable,
              user: skill.invocation.userInvocable,
              locked: !ownFile(skill),
            })),
          }
        },
      },
      'skills/switch': {
        fields: { sessionId: 'string', name: 'string', enabled: 'boolean' },
        async handle({ sessionId, name, enabled }) {
          const skill = (await catalogOf(ctx, sessionId)).skills.find(skill => skill.name === name)
          if (!skill) throw new Refusal('gone', { name })
          const path = ownFile(skill)
          if (!path) throw new Refusal('locked', { name })
          const yaml = await ctx.loader.import('yaml')
          const file = new SkillFile(yaml, realTarget(path), readText(path).text)
          if (file.name !== name) throw new Refusal('wrong-skill', { path, name })
          if (file.enabled === enabled) return
          if (enabled) switchOn(home, file)
          else switchOff(home, file)

          const noticed = Promise.withResolvers()
          const stop = onChange(() => noticed.resolve(true))
          const timer = setTimeout(noticed.resolve, WATCHER_MS, false)
          const applied = await noticed.promise
          stop()
          clearTimeout(timer)
          if (!applied) throw new Refusal('restart-required')
          // The composer keeps its menu until it hears this; `skills/change` does not reach the browser.
          ctx.emit('plugin-manager/changed', { reason: 'plugin' })
        },
      },
    },
    watch: report => onChange(() => report({ topic: 'skills' })),
  }
}

/**
 * Asks as the composer's menu does, but keeps the skills that it hides.
 * @param {Context} ctx
 * @param {string} sessionId
 */
async function catalogOf(ctx, sessionId) {
  const { cwd, preset } = await sessionOf(ctx, sessionId)
  const agent = service(ctx, 'agents').get(sessionId)
  const registry = (agent && service(ctx, 'agentPresets').serviceFor(agent, 'skills')) ?? service(ctx, 'skills')
  const scope = agent ?? presets(ctx).find(mount => mount.presetId === preset)?.key
  return { cwd, skills: await registry.list({ cwd, scope }) }
}

/**
 * A skill's file, unless it belongs to an installed package, as those of Harness's own presets do.
 * @param {CatalogSkill} skill
 */
function ownFile({ source, path }) {
  return source === 'bundled' || path?.split(/[\\/]/).includes('node_modules') ? undefined : path
}

/**
 * The state is written first, and cleared last, so a failure between the two writes loses nothing.
 * @param {string} home
 * @param {SkillFile} file
 */
function switchOff(home, file) {
  const text = file.switchedOff()
  const state = readState(home)
  state.skills[file.path] = file.flags
  writeState(home, state)
  replaceText(file.path, text)
}

/**
 * @param {string} home
 * @param {SkillFile} file
 */
function switchOn(home, file) {
  const state = readState(home)
  replaceText(file.path, file.withFlags(state.skills[file.path] ?? {}))
  delete state.skills[file.path]
  writeState(home, state)
}
