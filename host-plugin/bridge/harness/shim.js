/**
 * Gives a command variables, a umask and a nice level that take effect only inside the sandbox.
 *
 * The launcher runs outside it, and would obey a `PATH`, `LD_PRELOAD` or `NODE_OPTIONS`. So each variable crosses the
 * launcher as the value of a carrier, whose own name means nothing to any program, and a shim between the launcher and
 * the command unpacks it. Arguments, which every account can read, hold names alone.
 */

/** @import { Spawn } from './subprocess.js' */
import { win32 } from 'node:path'

/**
 * @typedef {object} Surroundings
 * @property {Record<string, string | undefined>} variables `undefined` takes one away.
 * @property {number} [umask]
 * @property {number} [nicer] How far to lower the priority.
 */

const CARRIER = 'DSH_BATON_CARRIER_'
const SHELL = /^((ba|z|da|k)?sh|pwsh|powershell)(\.exe)?$/i

/** A name that every `sh` can set. Bash, which is `sh` on many systems, reserves some. */
const PLAIN_NAME = /^(?!(BASH.*|SHELLOPTS|E?UID|PPID|GROUPS|OPTIND|IFS|LINENO|RANDOM|SECONDS|PS[12])$)[A-Za-z_]\w*$/

/** It uses only what PowerShell's constrained mode allows, and no double quote, which launchers pass on unevenly. */
const POWERSHELL_SHIM =
  `& { foreach ($carrier in @(Get-Item Env:${CARRIER}*)) { $name, $value = $carrier.Value -split '=', 2; ` +
  `Set-Item -LiteralPath ('Env:' + $name) -Value $value; Remove-Item -LiteralPath ('Env:' + $carrier.Name) } }; `

/**
 * @template {Spawn} T
 * @param {T} spawn
 * @param {Surroundings} surroundings
 * @param {string} [platform]
 * @returns {T}
 */
export function surround(spawn, surroundings, platform = process.platform) {
  const start = commandStart(spawn.argv)
  const [launcher, command] = [spawn.argv.slice(0, start), spawn.argv.slice(start)]
  const { argv, carried } = (platform === 'win32' ? inPowerShell : inSh)(command, surroundings)
  const carriers = Object.fromEntries(carried.map((entry, index) => [CARRIER + index, entry]))
  return { ...spawn, argv: [...launcher, ...argv], env: { ...spawn.env, ...carriers } }
}

/**
 * Whether a variable has to be carried even if Harness has it too: some `sh` drop each name that they cannot set.
 * @param {string} name
 */
export const isLostInShim = name => process.platform !== 'win32' && !/^[A-Za-z_]\w*$/.test(name)

/**
 * Each launcher ends its own arguments with `--`. Anything that is neither that nor a shell might be a launcher too.
 * @param {string[]} argv
 */
function commandStart(argv) {
  const start = argv.lastIndexOf('--', -2) + 1
  if (start || SHELL.test(win32.basename(argv[0]))) return start
  throw new Error(`dsh-baton cannot tell where the sandbox's launcher ends in a call of ${argv[0]}; update dsh-baton`)
}

/**
 * @param {string[]} command
 * @param {Surroundings} surroundings
 */
function inSh(command, { variables, umask, nicer = 0 }) {
  const names = Object.keys(variables)
  const set = names.filter(name => variables[name] !== undefined)
  const gone = names.filter(name => variables[name] === undefined && PLAIN_NAME.test(name))
  /** @param {boolean} plain */
  const carriers = plain => set.flatMap((name, index) => (PLAIN_NAME.test(name) === plain ? [CARRIER + index] : []))
  const [plain, odd] = [carriers(true), carriers(false)]

  const steps = plain.map(carrier => `export "$${carrier}"`)
  if (plain.length + gone.length) steps.push(`unset ${[...plain, ...gone].join(' ')}`)
  if (umask !== undefined) steps.push(`umask ${umask.toString(8).padStart(3, '0')}`)
  // `env -S` sets any name, but BusyBox lacks it, so it is kept for such names as `npm_config_@scope:registry`.
  const words = [...odd.map(carrier => `-u ${carrier}`), '--', ...odd.map(carrier => `\${${carrier}}`)]
  steps.push(odd.length ? `exec /usr/bin/env -S '${words.join(' ')}' "$@"` : 'exec "$@"')

  const nice = nicer > 0 ? ['nice', '-n', String(nicer)] : []
  return {
    argv: [...nice, '/bin/sh', '-c', steps.join('; '), 'sh', ...command],
    carried: set.map(name => `${name}=${variables[name]}`),
  }
}

/**
 * @param {string[]} command
 * @param {Surroundings} surroundings
 */
function inPowerShell(command, { variables }) {
  const script = command.indexOf('-Command') + 1
  return {
    argv: script
      ? command.with(script, POWERSHELL_SHIM + command[script])
      : [...command, '-NoExit', '-Command', POWERSHELL_SHIM],
    carried: Object.entries(variables).map(([name, value]) => (value === undefined ? name : `${name}=${value}`)),
  }
}
