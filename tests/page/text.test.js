/** The page's text rules, which need no Harness. */

import assert from 'node:assert/strict'
import { readFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { runInNewContext } from 'node:vm'
import { parseHooks, withHookSwitched } from '../../host-plugin/panel/hook-file.js'
import { maskScript, maskWords } from '../../host-plugin/panel/mask.js'
import { diffOf, splitPatch, summaryOf } from '../../host-plugin/panel/patch.js'
import { redact } from '../../host-plugin/panel/redact.js'
import { repository } from './support/world.js'

test('credentials are hidden wherever people put them', () => {
  const cases = [
    'postgres://me:hush@db/x', 'https://me:p@hush@db/x', 'mysql://me:hush/1@db',
    'https://h/mcp?a=1&sig=hush', 'https://h/#access_token=hush',
    'x --api-key hush', 'x --token=hush', 'x --password "a hush"', 'x -u me:hush', 'docker run -e DB=hush',
    'x --header "X-Team: a hush"', 'x --header X-Team:hush', 'Authorization: Bearer hush', 'x {"apiKey": "hush"}',
    'x --env=DB=hush', 'Server=db;Password=hush;', 'x sk-hush-abcdefg', 'x ghp_hushabcdefg',
    'https://h/s/hush0123456789abcdefgh/mcp', 'x github_pat_11hush0123456789abcdefgh_x',
  ]
  assert.deepEqual(cases.map(text => redact(text)).filter(text => text.includes('hush')), [])
  assert.deepEqual(cases.map(text => maskScript(`x ${text}`)).filter(text => text.includes('hush')), [])
})

test('a command shows nothing but what is known to be safe', () => {
  const cases = [
    ['--password', 'Xy&hush'], ['--headers', 'X-API-Key', 'hush'], ['--pat', 'hush'], ['hush'], ['-phush'],
    ['root:hush@tcp(localhost:3306)/db'], ['https://h/hush/mcp'], ['https://h/?hush'], ['https://h/a@hush'],
    ['/hush/Zm9v+Zm9v'], ['hush/Zm9v/Zm9v'], ['HUSH=='], ['--token', './hush'], ['--pin', '4874'], ['-c', 'a hush'],
  ]
  const shown = cases.flatMap(words =>
    [maskWords(['x', ...words]).join(' '), maskScript(`x ${words.map(word => `'${word}'`).join(' ')}`)])
  shown.push(maskScript('TOKEN=hush x --password Xy&hush <<< hush'), maskWords(['npx', '--key', 'hush']).join(' '))
  assert.deepEqual(shown.filter(text => /hush|4874/i.test(text)), [])
})

test('what is known to be safe stays readable', () => {
  const cases = [
    'npx -y @modelcontextprotocol/server-filesystem@2025.8.21 /usr/my-long-project-name-2024 --port 8080',
    'uvx mcp-server-git --repository ~/src/shop', 'docker run -i --rm ghcr.io/acme/server:1.2', 'npm run lint',
    '"C:\\Program Files\\nodejs\\node.exe" server.js --no-auth', 'curl https://mcp.example.com/v1/mcp',
    '"$CLAUDE_PROJECT_DIR"/.claude/hooks/check.sh --token "$TOKEN" 2>/dev/null | tee ./log',
  ]
  for (const text of cases) assert.equal(maskScript(text), text)
  assert.equal(maskScript(`FILE=$(jq -r '.path'); prettier "$FILE"`), 'FILE=$(jq -r •••); prettier "$FILE"')
})

test('a known value is hidden however short, and however an error spells it', () => {
  const secrets = ['42', 'a"b c/d', 'first\nsecond']
  assert.equal(redact('42 of 1420, a\\"b c/d, a%22b%20c%2Fd, second', secrets), '••• of 1420, •••, •••, •••')
})

test('ordinary commands stay readable in prose', () => {
  const cases = [
    'npx -y @modelcontextprotocol/server-filesystem@2025.8.21 /srv/my-long-project-name-2024 --port 8080',
    'C:\\Program Files\\nodejs\\node.exe --no-auth --verbose', 'https://mcp.example.com/v1/mcp',
    '"$CLAUDE_PROJECT_DIR"/.claude/hooks/check.sh && echo 完成',
  ]
  for (const text of cases) assert.equal(redact(text), text)
})

test('any command goes off as something inert and comes back as it was spelt', () => {
  const literals = [
    String.raw`"a | b\nrm -rf \"$X\" %PATH% ${'`'}c${'`'}"`, String.raw`"C:\\Tools\\x.exe \u4e2d \/ 😀"`, '""',
    '"command"', '"curl http://localhost/* // */"', '"exit 0 # switched off in Harness: %"',
  ]
  for (const literal of literals) {
    const text = `{ /* ${literal.replaceAll('*', '')} */ "Stop": [{ "hooks": [{ "command": ${literal} },] }] }`
    const hookIn = text => parseHooks('hooks.json', text).hooks[0]
    const off = withHookSwitched(text, hookIn(text))
    assert.match(hookIn(off).fields.command, /^exit 0 # [^|&<>;"'`$\\\n]*$/)
    assert.deepEqual([hookIn(off).enabled, hookIn(off).command], [false, JSON.parse(literal)])
    assert.equal(withHookSwitched(off, hookIn(off)), text)
  }
})

test('a patch comes apart into its files, whatever their names and lines', () => {
  const files = splitPatch([
    'diff --git a/a b/c.md b/a b/c.md', '--- a/a b/c.md', '+++ b/a b/c.md', '@@ -7,2 +7,2 @@', '--- rule', '+++ rule',
    '-diff --git x', '\\ No newline at end of file', '+diff --git x',
    'diff --git a/old b/新', 'similarity index 100%', 'rename from old', 'rename to 新',
    'diff --git "a/q\\"" "b/q\\""', 'new file mode 100644', 'GIT binary patch', 'literal 1', 'Ic', '',
    'diff --git a/long b/long', '@@ -0,0 +1,2001 @@', ...Array(2001).fill('+x'), '',
  ].join('\n'))
  assert.deepEqual([...files].map(file => Object.values(summaryOf(...file))), [
    ['a b/c.md', 2, 2, undefined], ['新', 0, 0, undefined], ['q"', 0, 0, true], ['long', 2001, 0, undefined],
  ])
  assert.deepEqual(diffOf(files.get('a b/c.md')).hunks, [
    { line: 7, oldText: '-- rule\ndiff --git x\n\\ No newline at end of file\n', newText: '++ rule\ndiff --git x\n' },
  ])
  assert.deepEqual(diffOf(files.get('新')), { facts: ['rename from old'], hunks: [], cut: false })
  const { hunks, cut } = diffOf(files.get('long'))
  assert.deepEqual([hunks[0].newText.length, cut], [4000, true])
})

test('every refusal is worded, with the same blanks in both languages', () => {
  const source = path => readFileSync(join(repository, 'host-plugin', path), 'utf8')
  let words
  const loader = { load: module => words = module.factory() }
  runInNewContext(source('browser/client.words.js'), { window: { __ModuleLoader__: loader } })
  const blanks = text => (text.match(/\{\w+\}/g) ?? []).sort()
  for (const key in words.en) assert.deepEqual(blanks(words.zh[key]), blanks(words.en[key]), key)

  const host = readdirSync(join(repository, 'host-plugin/panel')).map(name => source(`panel/${name}`)).join('')
  const codes = [...host.matchAll(/(?:Refusal\(|code: )'([\w-]+)'/g)].map(match => match[1])
  assert(codes.includes('outside'))
  assert.deepEqual(codes.filter(code => !words.en[`error.${code}`]), [])
})
