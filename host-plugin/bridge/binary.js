/** Having dsh-baton's own binary do what needs git. */

import { execFile, execFileSync } from 'node:child_process'

/** Where a sender keeps its toolchains. The binary only looks there, so these are safe outside the sandbox. */
const TOOL_PLACES = ['CARGO_HOME', 'CARGO_TARGET_DIR', 'CARGO_BUILD_TARGET_DIR', 'VIRTUAL_ENV']

/** @typedef {Record<string, string>} OnBehalf The variables with which the binary acts for a sender. */

/**
 * What the binary needs to copy the right dependencies, and to give new files the right permissions.
 * @param {{ variables: Record<string, string>, umask?: number } | undefined} environment A sender's.
 * @returns {OnBehalf}
 */
export function onBehalfOf(environment) {
  const { variables = {}, umask } = environment ?? {}
  const places = TOOL_PLACES.filter(name => variables[name]).map(name => [name, variables[name]])
  return { ...Object.fromEntries(places), ...(umask !== undefined && { DSH_BATON_UMASK: umask.toString(8) }) }
}

/**
 * @typedef {object} Call
 * @property {string} binary
 * @property {string} home
 * @property {string[]} args
 * @property {OnBehalf} [sender]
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
      const said = stderr.trim().replace(/^dsh-baton: /, '')
      if (error) reject(Object.assign(new Error(said || error.message, { cause: error }), { stdout }))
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

/** @param {Pick<Call, 'home' | 'sender' | 'timeout' | 'signal'>} call */
export function optionsOf({ home, sender, timeout, signal }) {
  const env = { ...process.env, ...sender, DSH_BATON_HOME: home }
  return { env, cwd: home, maxBuffer: Infinity, timeout, signal, windowsHide: true }
}
