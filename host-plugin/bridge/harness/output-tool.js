/** A tool through which one agent hands in a structured result, and the library that checks it. */

/** @import { Agent, Harness } from './types.js' */
import { Refusal } from '../errors.js'
import { clip } from '../text.js'

export const OUTPUT_TOOL = 'structured_output'

const NOTE = `A program reads your result. When your work is done, hand it in by calling ${OUTPUT_TOOL}, not as text.`
const MAX_FAULT_CHARS = 4000

/** An agent has one such tool at a time, even while two runs share a turn. @type {WeakSet<Agent>} */
const offered = new WeakSet()

/**
 * The tool lives in memory alone, so the session still opens in a Harness without this plugin.
 * @param {Agent} agent
 * @param {object} parameters
 * @param {(input: unknown) => void} accept What it throws goes back to the model.
 * @returns {(() => void) | undefined} Withdraws the tool. Nothing if the agent has it for another run.
 */
export function offerOutputTool(agent, parameters, accept) {
  if (offered.has(agent)) return undefined
  const tools = /** @type {{ register(tool: object): () => void }} */ (agent.ctx.get('tools'))
  const prompt = /** @type {{ context(note: object): () => void }} */ (agent.ctx.get('systemPrompt'))
  const removeTool = tools.register({
    name: OUTPUT_TOOL,
    description: 'Hand in your final result. This ends your turn, so call it last.',
    parameters,
    output: { schema: { type: 'object' }, render: () => [{ type: 'text', text: 'Recorded.' }] },
    /**
     * @param {unknown} input
     * @param {{ concludeTurn(): void }} call
     */
    async execute(input, call) {
      accept(input)
      call.concludeTurn()
      return {}
    },
  })
  const removeNote = prompt.context({ name: 'baton:output', order: 9100, text: NOTE, interpolate: false })
  offered.add(agent)
  return () => {
    offered.delete(agent)
    removeTool()
    removeNote()
  }
}

/**
 * Zod, and not Ajv, which later releases of Harness do not ship.
 * @param {Harness} harness
 * @returns {Promise<(schema: unknown) => (value: unknown) => string | undefined>} A value's faults, in words.
 */
export async function loadValidator(harness) {
  const zod = await harness.loader.import('zod').catch(() => undefined)
  if (!zod?.fromJSONSchema) {
    throw new Refusal('unsupported', 'this Harness has no library to check a schema with; send the task without one')
  }
  return schema => {
    const type = zod.fromJSONSchema(schema)
    return value => {
      const { error } = type.safeParse(value)
      return error && clip(zod.prettifyError(error), MAX_FAULT_CHARS)
    }
  }
}
