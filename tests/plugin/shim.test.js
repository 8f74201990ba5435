// The shim that unpacks a run's variables inside the sandbox, with `env` standing in for the launcher.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { test } from 'node:test'
import { surround } from '../../host-plugin/bridge/harness/shim.js'

const PRINT = [process.execPath, '-p', 'JSON.stringify(process.env)']

test('every name and value arrives as it is, and none is in an argument', () => {
  const values = ['', ' ', '*', '-x', 'a=b', '"\'', '$(id) `id` ${HOME}', '\\n\\', 'a\nb\n', '#é漢', 'x'.repeat(1e5)]
  const names = ['PLAIN', 'UID', 'IFS', 'with-dash', 'a b', '-u', "it's", '$(id)', 'npm_config_@a:registry']
  for (const value of values) {
    const variables = Object.fromEntries(names.map(name => [name, value]))
    const surroundings = { variables: { ...variables, GONE: undefined }, umask: 0o027, nicer: 1 }
    const { argv, env } = surround({ argv: ['env', '--', ...PRINT], cwd: '.' }, surroundings)
    const own = { PATH: process.env.PATH, GONE: 'own', KEPT: 'own' }
    const seen = JSON.parse(execFileSync(argv[0], argv.slice(1), { env: { ...own, ...env }, maxBuffer: 1e7 }))

    assert.deepEqual(Object.fromEntries(names.map(name => [name, seen[name]])), variables)
    assert.deepEqual([seen.GONE, seen.KEPT, Object.keys(seen).filter(name => name in env)], [undefined, 'own', []])
    assert.deepEqual(argv, surround({ argv: ['env', '--', ...PRINT], cwd: '.' }, {
      ...surroundings,
      variables: { ...Object.fromEntries(names.map(name => [name, 'other'])), GONE: undefined },
    }).argv)
    assert.ok(Object.keys(env).every(name => name.startsWith('DSH_BATON_CARRIER_')))
  }
})

test('a launcher that cannot be told from its command is refused', () => {
  assert.throws(() => surround({ argv: ['jail', 'bash', '-c', 'true'], cwd: '.' }, { variables: {} }), /launcher/)
})
