/**
 * Times each tab of the Settings page and the Runs view, from the click to the frame that shows its rows, on a crowded
 * Harness, and measures the view at rest. An argument divides every size, for a quick try.
 * `DSH_BATON_BIN` names the binary. Needs `cargo build --examples`, Harness under target/, and Chromium.
 */

import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Browser } from '../../tests/page/support/browser.js'
import { bash, bridgeRow, mcpRow, skill } from '../../tests/page/support/rows.js'
import { World } from '../../tests/page/support/world.js'

const SCALE = Number(process.argv[2] ?? 1)
const [SKILLS, SERVERS, HOOKS, RUNS, FILES] = [200, 20, 20, 1000, 5000].map(size => Math.ceil(size / SCALE))
const ROUNDS = SCALE > 1 ? 1 : 11
const IDLE_MS = 10_000 / SCALE

/** Each tab, with the rows that it must show. MCP opens with the page, so its click is on the page's own entry. */
const TABS = [['MCP', SERVERS], ['Skills', SKILLS], ['Hooks', HOOKS], ['AGENTS.md', 6]]

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))

/** Runs in the page, so that the driver's round trips are not counted. */
async function timeClick(button, [selector, rows]) {
  const frame = () => new Promise(requestAnimationFrame)
  const started = performance.now()
  button.click()
  do {
    await frame()
    if (performance.now() - started > 30_000) throw new Error(`${button.textContent} did not show ${rows} rows`)
  } while (document.querySelectorAll(selector).length !== rows)
  // A task posted from a frame runs once that frame has been drawn.
  await new Promise(resolve => setTimeout(resolve))
  return performance.now() - started
}

/** The milliseconds for which the page's thread works, and the requests that it makes, while nothing happens. */
async function measureRest(page) {
  const tools = await page.context().newCDPSession(page)
  await tools.send('Performance.enable')
  const busy = async () =>
    (await tools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value * 1000
  let requests = 0
  page.on('request', () => requests++)
  const before = await busy()
  await sleep(IDLE_MS)
  return { ms: Math.round(await busy() - before), requests }
}

const world = await World.create()
let browser
try {
  const description = 'Explains one step of this project’s work, and when an agent should take it. '.repeat(2)
  times(SKILLS, n => world.write(`.agents/skills/skill-${n}/SKILL.md`, skill(`skill-${n}`, description)))
  world.write('AGENTS.md', 'Keep each change small, and test it.\n'.repeat(500))
  times(FILES, n => world.write(`src/part-${n % 50}/file-${n}.js`, `export const value = ${n}\n`.repeat(40)))
  world.commit()
  world.writeRuns(RUNS - 1)
  const hooks = times(HOOKS, n => ({ type: 'command', command: `./check-${n}.sh` }))
  const bridge = bridgeRow(world, world.write(join(world.home, 'hooks.json'), JSON.stringify({ Stop: [{ hooks }] })))
  await world.openWindow({ profile: [{ insert: [...times(SERVERS, n => mcpRow(world, `server-${n}`)), bridge] }] })
  browser = await Browser.open(world)
  await browser.page.getByRole('treeitem', { name: 'New Session' }).waitFor()

  await world.baton('run', '--worktree', '--title', 'Wide', bash("find src -type f | xargs sed -i '1s/const/let/'"))

  const { page, view } = browser
  const samples = new Map()
  async function sample(name, button, selector, rows) {
    const ms = Math.round(await button.evaluate(timeClick, [selector, rows]))
    samples.set(name, [...samples.get(name) ?? [], ms])
  }
  const button = (within, name) => within.getByRole('button', { name, exact: true })
  for (let round = 0; round <= ROUNDS; round++) {
    await browser.openSettings('General')
    for (const [index, [name, rows]] of TABS.entries()) {
      const tab = index ? browser.settings.getByRole('tab', { name, exact: true }) : button(browser.settings, 'Harness')
      await sample(name, tab, '#baton-panel li', rows)
    }
    await browser.closeSettings()
    await page.getByRole('treeitem', { name: 'New Session' }).click()
    await view.waitFor({ state: 'detached' })
    await sample('Runs', button(page, 'Runs'), '.baton-view li', 1 + Math.min(RUNS - 1, 50))
    await sample('A run', button(view, 'Wide'), '.baton-view [aria-label=Message]', 1)
    await view.locator('.baton-files').waitFor()
    await browser.openRuns()
    await sample('A run, with the list of its files', button(view, 'Wide'), '.baton-files li', Math.min(FILES, 100))
    await sample('One file of its diff', view.locator('summary').first(), '.baton-view [data-diff]', 1)
  }
  await browser.openRuns()
  const rest = await measureRest(page)

  console.log(`Click to rows drawn, ms (${SKILLS} skills, ${SERVERS} servers, ${RUNS} runs, ${FILES} changed files)\n`)
  console.log(`| View | First click | Median of the next ${ROUNDS} | Range |\n|---|---|---|---|`)
  for (const [name, [first, ...later]] of samples) {
    later.sort((a, b) => a - b)
    console.log(`| ${name} | ${first} | ${later[ROUNDS >> 1]} | ${later[0]}–${later.at(-1)} |`)
  }
  console.log(`\nRuns at rest for ${IDLE_MS} ms: ${rest.ms} ms of work in the page, ${rest.requests} requests`)
} finally {
  await browser?.close()
  await world.close()
}
