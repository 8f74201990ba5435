/** A method's parameters: how they are declared, and checking a request against that. */

import { Refusal } from '../errors.js'

/**
 * @template T
 * @typedef {T extends string ? 'string' : T extends number ? 'number' : T extends boolean ? 'boolean' :
 *   T extends unknown[] ? 'array' : 'object'} JsonType
 */

/**
 * The JSON type of each property of `T`, with `!` if it is required.
 * @template T
 * @typedef {{ [K in keyof T]-?: `${JsonType<NonNullable<T[K]>>}${undefined extends T[K] ? '' : '!'}` }} ParamsOf
 */

/**
 * The parameters without their nulls, once they are known to be what the method takes.
 * @param {string} method
 * @param {Record<string, string>} types
 * @param {unknown} params
 */
export function checkParams(method, types, params) {
  const given = Object.entries(Object(params)).filter(([, value]) => value !== null)
  for (const [name, value] of given) {
    if (!Object.hasOwn(types, name)) {
      throw new Refusal(
        'usage',
        `${method} has no parameter ${name}; it takes ${Object.keys(types).join(', ') || 'none'}`,
      )
    }
    const type = types[name].replace('!', '')
    if ((Array.isArray(value) ? 'array' : typeof value) !== type || (type === 'number' && value < 0)) {
      throw new Refusal('usage', `give ${name} as a JSON ${type}${type === 'number' ? ' of 0 or more' : ''}`)
    }
  }
  const result = Object.fromEntries(given)
  const absent = Object.keys(types).find(name => types[name].endsWith('!') && !(name in result))
  if (absent) throw new Refusal('usage', `${method} needs the parameter ${absent}`)
  return result
}
