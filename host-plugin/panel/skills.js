/** The Skills tab: a session's catalog, and a switch that lives in each skill's own file. */

/** @import { CatalogSkill, Context } from './harness.js' */
/** @import { Tab } from './types.js' */
import { loadPackage, presets, refreshComposerMenu, service, sessionOf, watchChanges } from './harness.js'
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
  const onChange = listener => watchChanges(ctx, 'skills', listener)

  /**
   * Waits until the session's catalog has the switch. Each preset watches the files for itself, so the first change
   * that Harness reports may be another's.
   * @param {string} sessionId
   * @param {string} name
   * @param {boolean} enabled
   */
  async function caughtUp(sessionId, name, enabled) {
    const { promise, resolve } = Promise.withResolvers()
    async function look() {
      const found = (await catalogOf(ctx, sessionId)).skills.find(skill => skill.name === name)?.invocation
      if (found && (found.modelInvocable || found.userInvocable) === enabled) resolve(true)
    }
    const stop = onChange(() => look().catch(() => resolve(false)))
    const timer = setTimeout(resolve, WATCHER_MS, false)
    const applied = await promise
    stop()
    clearTimeout(timer)
    return applied
  }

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
          const yaml = await loadPackage(ctx, 'yaml')
          const file = new SkillFile(yaml, realTarget(path), readText(path).text)
          if (file.name !== name) throw new Refusal('wrong-skill', { path, name })
          if (file.enabled === enabled) return
          rewrite(home, file, enabled)
          if (!await caughtUp(sessionId, name, enabled)) throw new Refusal('restart-required')
          refreshComposerMenu(ctx)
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
 * The state is cleared last, so a failure between the two writes loses nothing.
 * @param {string} home
 * @param {SkillFile} file
 * @param {boolean} enabled
 */
function rewrite(home, file, enabled) {
  const state = readState(home)
  const remembered = state.skills[file.path]
  replaceText(file.path, enabled ? file.switchedOn(remembered) : file.switchedOff())
  if (!remembered) return
  delete state.skills[file.path]
  writeState(home, state)
}
