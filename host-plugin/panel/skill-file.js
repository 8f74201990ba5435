/** Edits the two invocation flags in a skill's front matter, and no other byte. */

import { isDeepStrictEqual } from 'node:util'
import { Refusal } from './refusal.js'

const OFF = { 'user-invocable': 'false', 'disable-model-invocation': 'true' }
/** A flag that the file already had keeps its value in a comment, which goes wherever the file is moved or copied. */
const FORMER = /^ # was (.*?) until switched off in Harness/
const FRONT_MATTER = /^(\uFEFF?---(\r?\n))((?:[^\n]*\n)*?)---\r?(?:\n|$)/

/** @typedef {Record<string, string | undefined>} Flags The flags that a file has, each with its value as written. */
/** @typedef {{ range: [number, number, number] }} YamlNode */

/**
 * @typedef {object} Yaml The library that Harness reads skills with.
 * @property {(source: string) => { errors: unknown[], toJS(): Record<string, unknown>,
 *   contents: { items?: { key: YamlNode & { value: unknown }, value: YamlNode }[] } | null }} parseDocument
 */

/** @param {{ key: { value: unknown } }} pair */
const isFlag = ({ key }) => Object.hasOwn(OFF, String(key.value))

export class SkillFile {
  #yaml
  #text
  #start
  #source
  #eol
  #pairs
  #data

  /**
   * @param {Yaml} yaml
   * @param {string} path
   * @param {string} text
   */
  constructor(yaml, path, text) {
    const [, opening = '', eol = '', source = ''] = text.match(FRONT_MATTER) ?? []
    const document = yaml.parseDocument(source)
    if (document.errors.length > 0 || !document.contents?.items) throw new Refusal('front-matter', { path })
    this.path = path
    this.#yaml = yaml
    this.#text = text
    this.#start = opening.length
    this.#source = source
    this.#eol = eol
    this.#pairs = document.contents.items
    this.#data = document.toJS()
  }

  get name() {
    return this.#data.name
  }

  /** Whether the user or the model may invoke it. */
  get enabled() {
    const hidden = /^(false|no|off|0)$/i.test(String(this.#data['user-invocable']))
    return !hidden || !/^(true|yes|on|1)$/i.test(String(this.#data['disable-model-invocation']))
  }

  switchedOff() {
    const flags = this.#flags
    return this.#withFlags(Object.fromEntries(Object.entries(OFF).map(([key, off]) => {
      const own = flags[key]?.replace(/ # was .*/, '')
      return [key, own === undefined ? off : `${off} # was ${own} until switched off in Harness`]
    })))
  }

  /** @param {Flags} [remembered] What the file had, if it does not say so itself. */
  switchedOn(remembered) {
    const former = this.#pairs.filter(isFlag).flatMap(({ key, value }) => {
      const noted = this.#noteAfter(value)
      return noted ? [[key.value, noted[1]]] : []
    })
    return this.#withFlags(former.length > 0 ? Object.fromEntries(former) : remembered ?? {})
  }

  /** @returns {Flags} */
  get #flags() {
    return Object.fromEntries(this.#pairs.filter(isFlag)
      .map(({ key, value }) => [key.value, this.#source.slice(...this.#span(value))]))
  }

  /** @param {YamlNode} value */
  #noteAfter(value) {
    return this.#source.slice(value.range[1]).match(FORMER)
  }

  /**
   * Where a value stands, with the comment on what it was.
   * @param {YamlNode} value
   * @returns {[number, number]}
   */
  #span(value) {
    return [value.range[0], value.range[1] + (this.#noteAfter(value)?.[0].length ?? 0)]
  }

  /**
   * The file's text with exactly these flags. It is refused if anything else would read differently.
   * @param {Flags} flags
   */
  #withFlags(flags) {
    const [first, second] = Object.keys(OFF)
    const edited = this.#withFlag(first, flags[first]).#withFlag(second, flags[second])
    const intact = isDeepStrictEqual({ ...edited.#data, ...OFF }, { ...this.#data, ...OFF })
    if (!intact || !isDeepStrictEqual(edited.#flags, flags)) throw new Refusal('front-matter', { path: this.path })
    return edited.#text
  }

  /**
   * A value is replaced where it stands, since Harness drops a skill that has a key twice.
   * @param {string} key
   * @param {string | undefined} value
   */
  #withFlag(key, value) {
    const source = this.#source
    /** @param {YamlNode} node */
    const lineStart = node => source.lastIndexOf('\n', node.range[0]) + 1
    const pair = this.#pairs.find(pair => pair.key.value === key)
    if (pair) {
      const [from, to] = this.#span(pair.value)
      if (value !== undefined) return this.#spliced(from, to, value)
      return this.#spliced(lineStart(pair.key), source.indexOf('\n', to) + 1, '')
    }
    if (value === undefined) return this
    const first = this.#pairs[0].key
    const indent = source.slice(lineStart(first), first.range[0])
    return this.#spliced(source.length, source.length, `${indent}${key}: ${value}${this.#eol}`)
  }

  /**
   * @param {number} from An offset in the front matter, as is `to`.
   * @param {number} to
   * @param {string} insert
   */
  #spliced(from, to, insert) {
    const text = this.#text.slice(0, this.#start + from) + insert + this.#text.slice(this.#start + to)
    return new SkillFile(this.#yaml, this.path, text)
  }
}
