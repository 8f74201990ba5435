/**
 * Which JSON Schemas can be enforced. Zod, which Harness ships, does the validating, but its converter passes over
 * some keywords and some combinations of them in silence. Those are refused here, so that an output always matches.
 */

import { Refusal } from '../errors.js'

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']
const MAX_DEPTH = 64

/** They constrain nothing, and Zod does not see them: it would let a `default` stand in for a required value. */
const ANNOTATIONS = [
  '$schema', '$id', '$comment', 'title', 'description', 'default', 'examples', 'format', 'deprecated', 'readOnly',
  'writeOnly', 'contentEncoding', 'contentMediaType', 'discriminator',
]

/** Zod heeds only one of these in a schema, or joins them more loosely than JSON Schema does. */
const FORMS = ['$ref', 'anyOf', 'oneOf', 'allOf', 'enum', 'const', 'type']

/** @typedef {Record<string, any>} Schema */

/** @typedef {(schema: unknown, at: string) => Schema | boolean} Descend */

/**
 * @typedef {object} Keyword
 * @property {string} takes
 * @property {(value: any) => boolean} fits
 * @property {string[]} [types] Zod heeds it only beside one of these.
 * @property {(value: any, at: string, descend: Descend) => unknown} [copy] For one that holds schemas.
 */

/** @param {unknown} value */
const isObject = value => typeof value === 'object' && value !== null && !Array.isArray(value)
/** @param {unknown} value */
const isScalar = value => value === null || typeof value !== 'object'
/** @type {(fits: (item: any) => boolean) => (value: unknown) => boolean} */
const listOf = fits => value => Array.isArray(value) && value.length > 0 && value.every(fits)

/** @type {Keyword} */
const ONE = {
  takes: 'a schema',
  fits: value => isObject(value) || typeof value === 'boolean',
  copy: (value, at, descend) => descend(value, at),
}
/** @type {Keyword} */
const SEVERAL = {
  takes: 'a list of schemas',
  fits: listOf(ONE.fits),
  copy: (/** @type {unknown[]} */ list, at, descend) => list.map((item, index) => descend(item, `${at}/${index}`)),
}
/** @type {Keyword} */
const NAMED = {
  takes: 'an object of schemas, none of them named like a member of every JavaScript object',
  fits: value => isObject(value) && Object.keys(value).every(name => !(name in Object.prototype)),
  copy: (value, at, descend) =>
    Object.fromEntries(Object.entries(value).map(([name, item]) => [name, descend(item, `${at}/${name}`)])),
}
/** @type {Keyword} */
const COUNT = { takes: 'a whole number', fits: value => Number.isInteger(value) && value >= 0 }
/** @type {Keyword} */
const BOUND = { takes: 'a number', fits: Number.isFinite, types: ['number', 'integer'] }

/** @type {Record<string, Keyword>} */
const KEYWORDS = {
  type: { takes: `one or more of ${TYPES.join(', ')}`, fits: value => listOf(isType)([value].flat()) },
  enum: { takes: 'a list of strings, numbers, booleans or null', fits: listOf(isScalar) },
  const: { takes: 'a string, number, boolean or null', fits: isScalar },
  $ref: {
    takes: '"#" or "#/$defs/NAME"',
    fits: value => typeof value === 'string' && /^#(\/(\$defs|definitions)\/[^/]+)?$/.test(value),
    copy: value => value.replace('#/definitions/', '#/$defs/'),
  },
  $defs: NAMED,
  anyOf: SEVERAL,
  oneOf: SEVERAL,
  allOf: { ...SEVERAL, takes: 'a list of just one schema', fits: value => SEVERAL.fits(value) && value.length === 1 },
  properties: { ...NAMED, types: ['object'] },
  additionalProperties: { ...ONE, types: ['object'] },
  required: {
    takes: 'a list of names',
    fits: value => Array.isArray(value) && value.every(name => typeof name === 'string'),
    types: ['object'],
  },
  items: { ...ONE, types: ['array'] },
  minItems: { ...COUNT, types: ['array'] },
  maxItems: { ...COUNT, types: ['array'] },
  minLength: { ...COUNT, types: ['string'] },
  maxLength: { ...COUNT, types: ['string'] },
  pattern: {
    takes: 'a regular expression without \\p{…} or \\u{…}',
    fits: value => typeof value === 'string' && !/\\[pPu]\{/.test(value),
    types: ['string'],
  },
  minimum: BOUND,
  maximum: BOUND,
  exclusiveMinimum: BOUND,
  exclusiveMaximum: BOUND,
  multipleOf: { ...BOUND, takes: 'a number above 0', fits: value => Number.isFinite(value) && value > 0 },
}

/**
 * A schema with the same meaning, all of which Zod enforces. Throws a `Refusal` if there is none.
 * @param {unknown} schema
 * @param {string} at Where in the whole it is.
 * @returns {Schema | boolean}
 */
export function enforceable(schema, at = '#', depth = 0) {
  if (typeof schema === 'boolean') return schema
  if (!isObject(schema)) throw refusal(at, 'a schema must be an object')
  if (depth > MAX_DEPTH) throw refusal(at, `it is nested more than ${MAX_DEPTH} deep`)
  const given = /** @type {Schema} */ (schema)
  /** @type {Descend} */
  const descend = (inner, place) => enforceable(inner, place, depth + 1)
  /** @type {Schema} */
  const copy = {}
  for (const [written, value] of Object.entries(given)) {
    if (constrainsNothing(written, value)) continue
    const name = written === 'definitions' && !given.$defs ? '$defs' : written
    if (!Object.hasOwn(KEYWORDS, name)) throw refusal(at, `${name} cannot be enforced; take it out`)
    const keyword = KEYWORDS[name]
    if (!keyword.fits(value)) throw refusal(at, `${name} must be ${keyword.takes}`)
    if (keyword.types && (!given.type || 'enum' in given || 'const' in given)) {
      throw refusal(at, `${name} needs "type": "${keyword.types[0]}" beside it, and no enum or const`)
    }
    copy[name] = keyword.copy ? keyword.copy(value, `${at}/${written}`, descend) : value
  }
  const unlisted = copy.required?.find((/** @type {string} */ name) => !Object.hasOwn(copy.properties ?? {}, name))
  if (unlisted !== undefined) throw refusal(at, `${unlisted} is required, so list it in properties`)
  return inOneForm(copy, at)
}

/**
 * @param {string} name
 * @param {unknown} value
 */
const constrainsNothing = (name, value) =>
  ANNOTATIONS.includes(name) ||
  name.startsWith('x-') ||
  (name === 'uniqueItems' && value === false) ||
  (name === 'propertyNames' && JSON.stringify(value) === '{"type":"string"}')

/**
 * @param {Schema} schema
 * @param {string} at
 * @returns {Schema}
 */
function inOneForm(schema, at) {
  const forms = FORMS.filter(name => name in schema)
  const [first, second] = forms
  if (second === 'type' && (first === 'enum' || first === 'const')) {
    const { type, $defs, [first]: values } = schema
    return { $defs, allOf: [{ type }, { [first]: values }] }
  }
  if (second) throw refusal(at, `${forms.join(' and ')} cannot be enforced together; keep one of them`)
  // Zod counts the items only of an array that says what they are.
  return [schema.type].flat().includes('array') ? { items: true, ...schema } : schema
}

/** @param {any} name */
function isType(name) {
  return TYPES.includes(name)
}

/**
 * @param {string} at
 * @param {string} why
 */
export const refusal = (at, why) => new Refusal('usage', `the schema cannot be used: at ${at}, ${why}`)
