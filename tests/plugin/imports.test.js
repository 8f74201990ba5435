// The import rules of docs/architecture.md. Imports of types count too.

import assert from 'node:assert/strict'
import { readFileSync, readdirSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { test } from 'node:test'

const PLUGIN = join(import.meta.dirname, '../../host-plugin')

/** From the bottom up. A part imports only those before it. */
const LAYERS = ['base', 'socket', 'runs', 'harness', 'features', 'methods', 'top']
const TOP_FILES = ['index.js', 'bridge/index.js', 'bridge/engine.js', 'bridge/lifetime.js']

const sources = readdirSync(PLUGIN, { recursive: true })
  .map(path => path.replaceAll(sep, '/'))
  .filter(path => path.endsWith('.js') && !/^(panel|browser)\//.test(path))
  .map(path => ({ path, text: readFileSync(join(PLUGIN, path), 'utf8') }))

function layerOf(path) {
  const folder = dirname(path.replace(/^bridge\//, '')).split('/')[0]
  const name = TOP_FILES.includes(path) ? 'top' : folder.replace('.', 'base')
  assert.ok(LAYERS.includes(name), `${path} is in no layer`)
  return LAYERS.indexOf(name)
}

test('no part of the bridge imports one above it', () => {
  const imports = sources.flatMap(({ path, text }) =>
    [...text.matchAll(/ from '(\.[^']+)'/g)].map(([, target]) => {
      const to = relative(PLUGIN, join(PLUGIN, dirname(path), target)).replaceAll(sep, '/')
      return { from: path, to }
    }),
  )
  assert.ok(imports.length > 100)
  assert.deepEqual(imports.filter(({ from, to }) => layerOf(to) > layerOf(from)), [])
})

test('only harness/ uses the members of Harness and of its agents', () => {
  const USE = /\b(?:harness\.(?!root\b(?!\.))|agent\??\.(?!id\b)|ctx\.)\w+/g
  const uses = sources.flatMap(({ path, text }) =>
    (text.replace(/\/\*[^]*?\*\/|\/\/.*|'.*?'/g, '').match(USE) ?? []).map(use => `${path}: ${use}`),
  )
  assert.ok(uses.length > 20)
  assert.deepEqual(uses.filter(use => !use.startsWith('bridge/harness/')), [])
})
