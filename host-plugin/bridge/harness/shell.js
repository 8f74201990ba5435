/** Running a command of our own as a session's shell tool would: in its sandbox, and with a run's variables. */

/** @import { Agent, Harness } from './types.js' */
import { stripVTControlCharacters } from 'node:util'

/**
 * What makes a failure anywhere in a pipeline the command's own. On Windows, Harness's shell is PowerShell. With stderr
 * joined to stdout the output keeps its order, and Harness cannot take a line of it for a fault of its sandbox.
 */
const STRICT =
  process.platform === 'win32'
    ? "$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true; "
    : 'set -o pipefail; exec 2>&1; '

/**
 * Throws if the command cannot start. `exit` is missing if it was killed, and `output` is only the end of a long one.
 * @param {Harness} harness
 * @param {Agent} agent
 * @param {{ runId: string, command: string, cwd: string, signal: AbortSignal }} request
 */
export function runInSession(harness, agent, { runId, command, cwd, signal }) {
  const sandboxPolicy = harness.sandboxPolicy.resolve({ session: agent.session })
  const dshEnv = { ...harness.shellEnv.collect({ agent }), DSH_BATON_RUN: runId }
  return execute(harness, { command: STRICT + command, workdir: cwd, signal, sandboxPolicy, dshEnv })
}

/**
 * Runs a command that does nothing in Harness's sandbox, and throws if even that fails.
 * @param {Harness} harness
 * @param {string} folder
 */
export async function trySandbox(harness, folder) {
  const sandboxPolicy = { mode: 'read-only', workspaceRoot: folder }
  const signal = AbortSignal.timeout(30_000)
  const { exit, output } = await execute(harness, { command: 'exit 0', workdir: folder, signal, sandboxPolicy })
  if (exit !== 0) throw new Error(output.trim() || `a command that does nothing ended with ${exit ?? 'a signal'}`)
}

/**
 * @param {Harness} harness
 * @param {object} request
 */
async function execute({ shell }, request) {
  // Harness would cut any time limit to ten minutes, so the signal carries it.
  const execution = await shell.execute(shell.resolve({ ...request, onExpiry: 'none' }))
  const { exitCode, stdout, stderr } = await execution.result()
  // PowerShell colours its errors in spite of the `NO_COLOR` that Harness sets.
  return { exit: exitCode ?? undefined, output: stripVTControlCharacters(stdout.text + stderr.text) }
}
