/** Having dsh-baton's own binary do what needs git. */

import { execFile, execFileSync } from 'node:child_process'

/**
 * @typedef {object} Call
 * @property {string} binary
 * @property {string} home
 * @property {string[]} args
 * @property {string} [input]
 * @property {number} [timeout]
 * @property {AbortSignal} [signal]
 */

/**
 * Gives what it prints, or fails with what it says went wrong, and with its `stdout`.
 * @param {Call} call
 * @returns {Promise<string>}
 */
export function callBinary(call) {
  return new Promise((resolve, reject) => {
    const child = execFile(call.binary, call.args, optionsOf(call), (error, stdout, stderr) => {
      if (error) reject(Object.assign(new Error(stderr.trim() || error.message, { cause: error }), { stdout }))
      else resolve(stdout)
    })
    // If it does not read its input, its exit status says why.
    child.stdin?.on('error', () => {}).end(call.input)
  })
}

/**
 * The same, holding up all of Harness meanwhile.
 * @param {Call} call
 */
export const callBinaryNow = call =>
  execFileSync(call.binary, call.args, { ...optionsOf(call), input: call.input, stdio: 'pipe' }).toString()

/** @param {Pick<Call, 'home' | 'timeout' | 'signal'>} call */
export function optionsOf({ home, timeout, signal }) {
  const env = { ...process.env, DSH_BATON_HOME: home }
  return { env, cwd: home, maxBuffer: Infinity, timeout, signal, windowsHide: true }
}
