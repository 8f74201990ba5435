/** `environment`: the run's commands have their sender's variables, umask and nice level. */

/** @import { Environment } from '../runs/options.js' */
/** @import { Feature } from './types.js' */
import { homedir } from 'node:os'
import { delimiter } from 'node:path'
import { onBehalfOf } from '../binary.js'
import { Refusal } from '../errors.js'
import { keepEnvironment, useEnvironment } from '../harness/environments.js'
import { asOnDisk, contains } from '../home.js'

/** @type {Feature} */
export function environment({ options, cwd, worktrees, isEngine, warn }) {
  const given = options.environment
  if (given) check(given)
  const wanted = given?.engine_only && !isEngine ? undefined : given
  worktrees.useSender(cwd, onBehalfOf(given))
  return (run, agent) => {
    let inUse = Promise.resolve()
    const forget = keepEnvironment(run.id, wanted)
    return {
      // Any earlier, the run ahead of it in the queue would change its environment halfway.
      started() {
        if (isEngine) stopTrusting(run.record.cwd)
        inUse = useEnvironment(agent, wanted).catch(warn)
      },
      beforeFirstTool: () => inUse,
      ended: forget,
    }
  }
}

/**
 * Takes what lies in a task's folder off the engine's own `PATH`, on which it finds git and runs it unconfined.
 * @param {string} folder
 */
function stopTrusting(folder) {
  // These hold every tool that the user has.
  if (contains(folder, asOnDisk(homedir())) || contains(folder, '/usr/bin')) return
  const entries = process.env.PATH?.split(delimiter) ?? []
  process.env.PATH = entries.filter(entry => !contains(folder, asOnDisk(entry))).join(delimiter)
}

/** @param {Environment} environment */
function check({ variables, umask = 0, nice = 0 }) {
  /** @param {[string, unknown]} entry */
  const isVariable = ([name, value]) => /^[^=\0]+$/.test(name) && typeof value === 'string' && !value.includes('\0')
  /** @type {(value: number, least: number, most: number) => boolean} */
  const isWithin = (value, least, most) => Number.isInteger(value) && value >= least && value <= most
  const hasVariables = Object(variables) === variables && Object.entries(variables).every(isVariable)
  if (hasVariables && isWithin(umask, 0, 0o777) && isWithin(nice, -20, 20)) return
  throw new Refusal('usage', 'give environment as {variables: {NAME: "text"}, umask?: 0 to 511, nice?: -20 to 20}')
}
