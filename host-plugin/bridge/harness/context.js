/**
 * Lines for the model in Harness's note of runtime context. That note follows the user's message and is sent again only
 * when it changes, so neither the message nor the cached system prompt is touched.
 */

/** @import { Agent } from './types.js' */

/** After all of Harness's own. */
const ORDER = 9000

/** The texts on offer for each agent, oldest first. @type {WeakMap<Agent, Set<() => string>>} */
const offers = new WeakMap()

/**
 * Gives an agent `text`, read before each model call, until the result is called. Of several, the newest is used.
 * @param {Agent} agent
 * @param {() => string} text
 */
export function addContext(agent, text) {
  const texts = offers.get(agent) ?? register(agent)
  texts.add(text)
  return () => void texts.delete(text)
}

/** @param {Agent} agent */
function register(agent) {
  /** @type {Set<() => string>} */
  const texts = new Set()
  offers.set(agent, texts)
  const systemPrompt = /** @type {{ context(entry: object): unknown }} */ (agent.ctx.get('systemPrompt'))
  systemPrompt.context({
    name: 'dsh-baton:task',
    order: ORDER,
    // Or the `minimal` preset would leave it out.
    required: true,
    interpolate: false,
    /** @param {{ agent?: Agent }} context It may be a sub-agent's. */
    text: context => (context.agent === agent ? ([...texts].at(-1)?.() ?? '') : ''),
  })
  return texts
}
