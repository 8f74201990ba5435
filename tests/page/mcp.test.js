import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { after, test } from 'node:test'
import { respond } from './support/mcp-server.js'
import { managerRow, mcpRow, presetRow } from './support/rows.js'
import { shows, startSuite } from './support/suite.js'
import { eventually, repository } from './support/world.js'

const MEMORY_SERVER = join(repository, 'node_modules/@modelcontextprotocol/server-memory/dist/index.js')

const http = createServer(async (request, response) => {
  if (request.method !== 'POST') return response.writeHead(405).end()
  const { authorization } = request.headers
  if (authorization !== 'Bearer header-hush') return response.writeHead(400).end(`refused ${authorization.slice(7)}`)
  const answer = respond(await json(request))
  response.writeHead(answer ? 200 : 202, { 'content-type': 'application/json' }).end(answer)
}).listen(0, '127.0.0.1')
await once(http, 'listening')
after(() => http.close().closeAllConnections())
const address = `127.0.0.1:${http.address().port}/mcp`

const { world, browser } = await startSuite(world => {
  const row = (id, config) => mcpRow(world, id, config)
  const off = (id, config) => ({ ...row(id, config), disabled: true })
  world.env.LOGIN = 'computed-hush'
  const login = { __jsExpr: 'process.env.LOGIN' }
  const extra = ['--api-key', 'flag-hush', login, '--password=a quoted-hush']
  return {
    profile: [{ insert: [
      row('docs', { env: { SERVICE_LOGIN: 'env-hush' }, extra }),
      row('hosted', { url: `http://${address}?key=query-hush`, headers: { Authorization: 'Bearer header-hush' } }),
      row('absent', { command: 'no-such-program', reconnect: { maxDelayMs: 2000, maxAttempts: 1000 } }),
      row('fragile', { reconnect: { enabled: false } }),
      row('memory', { args: [MEMORY_SERVER], env: { MEMORY_FILE_PATH: join(world.root, 'memory.json') } }),
      row('mistyped', { env: { DB_PORT: 54321, DB_PW: 'env-hush', LOGIN: login } }),
      off('unbuilt', { args: [join(world.root, 'unbuilt.js')] }),
      off('throws', { env: { LOGIN: { __jsExpr: 'JSON.parse(process.env.LOGIN)' } } }),
      row('bare', { mode: 'bare' }),
      off('modern', { mode: 'modern' }),
      off('hang', { mode: 'hang' }),
      off('crash', { mode: 'crash', env: { SERVICE_LOGIN: login } }),
      off('denied', { url: `http://${address}`, headers: { Authorization: 'Bearer env-hush' } }),
      off('userinfo', { url: `http://me:url-hush@${address}` }),
      off('strict', { command: 'no-such-program', failOnStartupError: true }),
      { ...off('nameless'), id: undefined },
      managerRow(world, {
        managed: { transport: 'stdio', command: 'connected', args: ['--pat', 'flag-hush'] },
        refusing: { transport: 'stdio', command: 'failed', args: [login], env: { LOGIN: 'env-hush' } },
      }),
      presetRow('mine', [row('inner'), off('dormant')]),
    ] }],
    overlay: [{ insert: [row('patched')] }],
  }
})
await browser.openTab('MCP')

const pidsOf = id => world.read(join(world.root, `${id}.pids`)).trim().split('\n').map(Number)
const toolNames = async () => (await world.nextRequest()).tools.map(tool => tool.name)
const probe = name => browser.row(name).getByRole('button', { name: 'Probe' }).click()

function alive(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

test('a row shows the status that was observed, its transport and its tools', async () => {
  await shows(browser.row('docs'), /Connected[^]*stdio · Environment: SERVICE_LOGIN[^]*2 tools/)
  await browser.row('docs').getByText('2 tools').click()
  await shows(browser.row('docs'), /search\s+fetch|fetch\s+search/)
  await shows(browser.row('hosted'), /Connected[^]*streamable-http · Headers: Authorization/)
  await shows(browser.row('absent'), /Retrying[^]*no-such-program ENOENT/)
  await shows(browser.row('bare'), /Unknown/)
  await shows(browser.row('modern'), /Off/)
})

test('a row that cannot load says which field is wrong', async () => {
  await shows(browser.row('mistyped'), /Failed[^]*Correct its row: env\.DB_PORT expected string$/)
})

test('the reference memory server has the right status, probe and switch', async () => {
  const row = browser.row('memory')
  await shows(row, /Connected[^]*server-memory\/dist\/index\.js[^]*9 tools/)
  await probe('memory')
  await shows(row.getByRole('status'), /memory-server [\d.]+ answered in \d+ ms with 9 tools/)
  await browser.flip(row)
  await shows(row, /Off/)
  assert(!(await toolNames()).includes('mcp__memory__read_graph'))
  await browser.flip(row)
  await shows(row, /Connected/)
  assert((await toolNames()).includes('mcp__memory__read_graph'))
})

test('the servers of the imitated mcp-manager are listed, probed and switched', async () => {
  await shows(browser.row('managed'), /Connected[^]*connected --pat •••/)
  await shows(browser.row('refusing'), /Failed[^]*failed ‹js›[^]*refused ••• and •••/)
  await shows(browser.row('registered'), /Needs a sign-in[^]*a plugin provides it/)
  await probe('managed')
  await shows(browser.row('managed').getByRole('status'), /managed 2\.0 answered in 13 ms with 1 tool/)
  await browser.flip(browser.row('managed'))
  await shows(browser.row('managed'), /Off/)
  assert.doesNotMatch(world.read(join(world.env.DSH_HOME, 'profiles/web/cordis.patch.yml')), /computed-hush/)
})

test('a server that dies stops being connected, with no reload', async () => {
  await shows(browser.row('fragile'), /Connected/)
  process.kill(pidsOf('fragile').at(-1))
  await shows(browser.row('fragile'), /Failed/)
  await browser.flip(browser.row('fragile'))
  await browser.flip(browser.row('fragile'))
  await shows(browser.row('fragile'), /Connected/)
})

test('the switch stops the server and takes its tools from the model, and brings both back', async () => {
  assert((await toolNames()).includes('mcp__docs__search'))
  await browser.flip(browser.row('docs'))
  await shows(browser.row('docs'), /Off/)
  assert.deepEqual(pidsOf('docs').filter(alive), [])
  const left = await toolNames()
  assert(!left.includes('mcp__docs__search') && left.includes('mcp__hosted__search'))

  await browser.flip(browser.row('docs'))
  await shows(browser.row('docs'), /Connected/)
  assert((await toolNames()).includes('mcp__docs__search'))
})

test('a row that the plugin manager cannot switch says why, and is refused', async () => {
  await shows(browser.row('inner'), /Connected[^]*part of the preset “mine”[^]*2 tools/)
  await shows(browser.row('dormant'), /Off[^]*part of the preset “mine”/)
  await shows(browser.row('patched'), /set by --patch/)
  await shows(browser.row('nameless'), /unique id/)
  const patch = () => world.read(join(world.env.DSH_HOME, 'profiles/web/cordis.patch.yml'))
  const before = patch()
  for (const { id, name } of (await world.call('mcp/list')).servers.filter(server => server.locked)) {
    assert.equal(await browser.row(name).getByRole('switch').count(), 0)
    assert.equal((await world.call('mcp/switch', { id, enabled: false })).error.code, 'locked')
  }
  assert.equal(patch(), before)
})

test('a probe shakes hands over stdio, in either era, and over HTTP, and leaves no process', async () => {
  for (const name of ['dormant', 'modern', 'hosted']) {
    await probe(name)
    await shows(browser.row(name).getByRole('status'), /fixture 1\.2\.3 answered in \d+ ms with 2 tools/)
  }
  assert.deepEqual([...pidsOf('dormant'), ...pidsOf('modern')].filter(alive), [])
})

test('a probe gives up on a silent server, and ends its children too', async () => {
  await probe('hang')
  await shows(browser.row('hang').getByRole('alert'), /did not finish a handshake in time/)
  assert.equal(pidsOf('hang').length, 2)
  await eventually(() => assert.deepEqual(pidsOf('hang').filter(alive), []))
})

test('a server that hangs as it is switched on holds up no other switch, and does not show as on', async () => {
  await browser.row('hang').getByRole('switch').click()
  await eventually(() => assert.equal(pidsOf('hang').length, 4))
  await browser.flip(browser.row('bare'))
  await shows(browser.row('bare'), /Off/)
  await shows(browser.row('hang'), /Off[^]*Switching…/)
  assert.equal(await browser.row('hang').getByRole('switch').isChecked(), false)
  await browser.page.reload()
  await eventually(() => assert.deepEqual(pidsOf('hang').filter(alive), []))
  await browser.openTab('MCP')
})

test('a failed probe gives the cause, and its server inherits no key', async () => {
  const causes = {
    crash: /rejected •••, inherited undefined/, denied: /refused •••/, absent: /ENOENT/, unbuilt: /Cannot find module/,
    mistyped: /env\.DB_PORT expected string/, throws: /expression in its row throws SyntaxError/,
  }
  for (const [name, cause] of Object.entries(causes)) {
    await probe(name)
    await shows(browser.row(name).getByRole('alert'), cause)
  }
})

test('no credential reaches the browser', async () => {
  const { servers } = await world.call('mcp/list')
  const probes = servers.filter(({ name }) => name !== 'hang').map(({ id }) => world.call('mcp/probe', { id }))
  const sent = JSON.stringify([servers, await Promise.all(probes)])
  assert.doesNotMatch(sent, /hush|"computed|54321/)
  await shows(browser.row('docs'), /--api-key ••• ‹js›/)
  await shows(browser.row('hosted'), /\/mcp\?key=•••/)
})

test('a click reveals the arguments as written, but none that is computed', async () => {
  await browser.row('docs').getByRole('button', { name: 'Reveal' }).click()
  await shows(browser.row('docs'), /--api-key flag-hush ‹js› "--password=a quoted-hush"/)
  await browser.row('docs').getByRole('button', { name: 'Mask' }).click()
  await shows(browser.row('docs'), /--api-key ••• ‹js› --password=•••/)
  const { servers } = await world.call('mcp/list')
  const revealed = await Promise.all(servers.map(({ id }) => world.call('mcp/reveal', { id })))
  assert.doesNotMatch(JSON.stringify(revealed), /(env|header|computed)-hush/)
})

test('an HTTP server that has died is not shown as connected', async () => {
  const { port } = http.address()
  http.close().closeAllConnections()
  await eventually(async () => {
    assert.equal((await world.call('mcp/list')).servers.find(({ name }) => name === 'hosted').status, 'unreachable')
  })
  await shows(browser.row('hosted'), /Not answering[^]*ECONNREFUSED/)
  await once(http.listen(port, '127.0.0.1'), 'listening')
  await probe('hosted')
  await shows(browser.row('hosted'), /Connected/)
})

test('a switch that Harness cannot apply shows the failure', async () => {
  await browser.flip(browser.row('strict'))
  await shows(browser.row('strict').getByRole('alert'), /That did not work/)
  await shows(browser.row('strict'), /Failed/)
})
