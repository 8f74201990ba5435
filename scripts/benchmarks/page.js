/**
 * Times each tab of the Settings page, from the click to the frame that shows its rows, on a crowded Harness.
 * `DSH_BATON_BIN` names the binary. Needs `cargo build --examples`, Harness under target/, and Chromium.
 */

import { join } from 'node:path'
import { Browser } from '../../tests/page/support/browser.js'
import { bridgeRow, mcpRow, skill } from '../../tests/page/support/rows.js'
import { World } from '../../tests/page/support/world.js'

const [SKILLS, SERVERS, HOOKS, RUNS] = [200, 20, 20, 1000]
const ROUNDS = 11

/** Each tab, with the rows that it must show. MCP opens with the page, so its click is on the page's own entry. */
const TABS = [['MCP', SERVERS], ['Skills', SKILLS], ['Hooks', HOOKS], ['AGENTS.md', 6], ['Runs', 50]]

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))

/** Runs in the page, so that the driver's round trips are not counted. */
async function timeClick(button, rows) {
  const frame = () => new Promise(requestAnimationFrame)
  const started = performance.now()
  button.click()
  do {
    await frame()
    if (performance.now() - started > 30_000) throw new Error(`${button.textContent} did not show ${rows} rows`)
  } while (document.querySelectorAll('#baton-panel li').length !== rows)
  // A task posted from a frame runs once that frame has been drawn.
  await new Promise(resolve => setTimeout(resolve))
  return performance.now() - started
}

const world = await World.create()
let browser
try {
  const description = 'Explains one step of this project’s work, and when an agent should take it. '.repeat(2)
  times(SKILLS, n => world.write(`.agents/skills/skill-${n}/SKILL.md`, skill(`skill-${n}`, description)))
  world.write('AGENTS.md', 'Keep each change small, and test it.\n'.repeat(500))
  world.writeRuns(RUNS)
  const hooks = times(HOOKS, n => ({ type: 'command', command: `./check-${n}.sh` }))
  const bridge = bridgeRow(world, world.write(join(world.home, 'hooks.json'), JSON.stringify({ Stop: [{ hooks }] })))
  await world.openWindow({ profile: [{ insert: [...times(SERVERS, n => mcpRow(world, `server-${n}`)), bridge] }] })
  browser = await Browser.open(world)
  await browser.page.getByRole('treeitem', { name: 'New Session' }).waitFor()

  const samples = TABS.map(() => [])
  for (let round = 0; round <= ROUNDS; round++) {
    await browser.openSettings('General')
    for (const [index, [name, rows]] of TABS.entries()) {
      const [role, label] = index ? ['tab', name] : ['button', 'Harness']
      const button = browser.settings.getByRole(role, { name: label, exact: true })
      samples[index].push(Math.round(await button.evaluate(timeClick, rows)))
    }
  }

  console.log(`Settings page, click to rows drawn, ms (${SKILLS} skills, ${SERVERS} servers, ${RUNS} runs)\n`)
  console.log(`| Tab | First click | Median of the next ${ROUNDS} | Range |\n|---|---|---|---|`)
  for (const [index, [first, ...later]] of samples.entries()) {
    later.sort((a, b) => a - b)
    console.log(`| ${TABS[index][0]} | ${first} | ${later[ROUNDS >> 1]} | ${later[0]}–${later.at(-1)} |`)
  }
} finally {
  await browser?.close()
  await world.close()
}
