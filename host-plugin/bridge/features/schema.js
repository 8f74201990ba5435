/** `schema`: the worker hands in its result through a tool, which takes only a value that matches. */

/** @import { Harness } from '../harness/types.js' */
/** @import { Feature } from './types.js' */
import { Refusal, messageOf } from '../errors.js'
import { OUTPUT_TOOL, loadValidator, offerOutputTool } from '../harness/output-tool.js'
import { enforceable, refusal } from './enforceable.js'

const MAX_SCHEMA_BYTES = 64 * 1024
const REMINDERS = 2
/** The binary's JSON parser would refuse a record that is nested much deeper. */
const MAX_OUTPUT_DEPTH = 100

/** @type {Feature} */
export async function structuredOutput({ options: { schema }, harness }) {
  if (!schema) return undefined
  const faultsOf = await compile(harness, schema)
  // A tool's arguments are always an object.
  const isWrapped = schema.type !== 'object'
  const parameters = isWrapped ? wrap(schema) : schema

  return (run, agent) => {
    /** Whether the output is newer than the last message that a stage gave the worker. */
    let isFresh = false
    let reminders = 0
    /** @type {(() => void) | undefined} */
    let withdraw
    /** @param {any} input */
    function accept(input) {
      const output = isWrapped ? input?.value : input
      if (output === undefined) throw new Error('Give the result as the argument "value".')
      if (depthOf(output) > MAX_OUTPUT_DEPTH) throw new Error('The result is nested too deeply.')
      const faults = faultsOf(output)
      if (faults) throw new Error(`The result does not match the schema. Correct it, and call again.\n${faults}`)
      run.note({ output })
      isFresh = true
    }
    /** @param {boolean} isOwn */
    function turn(isOwn) {
      if (!isOwn) withdraw?.()
      withdraw = isOwn ? (withdraw ?? offerOutputTool(agent, parameters, accept)) : undefined
    }
    return {
      turn,
      ended: () => turn(false),
      stage({ state }) {
        if (state !== 'completed') return undefined
        const hasOutput = run.record.output !== undefined
        if (!isFresh && reminders < (hasOutput ? 1 : REMINDERS)) {
          reminders++
          return { tell: `Your result counts only if you hand it in now, whole, by calling ${OUTPUT_TOOL}.` }
        }
        if (!hasOutput) throw new Refusal('no_output', 'the worker gave no result that matches the schema; see its log')
        isFresh = false
        reminders = 0
        return undefined
      },
    }
  }
}

/**
 * @param {Harness} harness
 * @param {object} schema
 */
async function compile(harness, schema) {
  if (Buffer.byteLength(JSON.stringify(schema)) > MAX_SCHEMA_BYTES) {
    throw new Refusal('too_large', 'the schema is larger than 64 KiB; ask for less')
  }
  const plain = enforceable(schema)
  const validatorOf = await loadValidator(harness)
  try {
    const faultsOf = validatorOf(plain)
    // A reference that leads only to itself shows no earlier.
    faultsOf(null)
    return faultsOf
  } catch (error) {
    throw refusal('#', error instanceof RangeError ? 'a $ref leads to itself' : messageOf(error))
  }
}

/** @param {Record<string, unknown>} schema */
function wrap({ $schema, $id, $defs, definitions, ...value }) {
  const wrapped = { $schema, $id, type: 'object', properties: { value }, required: ['value'], $defs, definitions }
  const moved = JSON.stringify(wrapped, (key, item) => (key === '$ref' && item === '#' ? '#/properties/value' : item))
  return JSON.parse(moved)
}

/**
 * @param {unknown} value
 * @returns {number}
 */
function depthOf(value) {
  if (!value || typeof value !== 'object') return 0
  return 1 + Object.values(value).reduce((most, item) => Math.max(most, depthOf(item)), 0)
}
