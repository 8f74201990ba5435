/** The command line, through which the page does whatever that can. */

import { existsSync } from 'node:fs'
import { callBinary } from '../bridge/binary.js'
import { Refusal } from './refusal.js'

/**
 * @typedef {(words: string[], input?: string) => Promise<any>} Command
 *   Gives a command's `--json` result. It is never stopped: a merge must finish though its page has been closed.
 */

/**
 * @param {string} home
 * @param {() => string} known The last sender's program, or the installed one.
 * @returns {Command}
 */
export function commandLine(home, known) {
  return async ([command, ...words], input) => {
    const binary = existsSync(known()) ? known() : 'dsh-baton'
    const stdout = await callBinary({ binary, home, args: [command, '--json', ...words], input }).catch(error => {
      if (error.cause?.code === 'ENOENT') throw new Refusal('no-program')
      if (!error.stdout) throw error
      return error.stdout
    })
    const result = JSON.parse(stdout)
    // An error beside a run's id is part of that run's result.
    if (result.error && !result.run_id) throw new Error(result.error.message)
    return result
  }
}
