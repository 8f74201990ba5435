/** `attach`: files and images that go with the message. They are copied at the send, as they are then. */

/** @import { Harness } from '../harness/types.js' */
/** @import { Caller } from '../socket/connection.js' */
/** @import { Feature } from './types.js' */
import { open, readFile, stat } from 'node:fs/promises'
import { isAbsolute } from 'node:path'
import { Refusal, messageOf } from '../errors.js'
import { seesImages, storeFile, storeImage } from '../harness/attachments.js'
import { modelOf } from '../harness/models.js'

const MAX_ATTACHMENTS = 20
const MAX_FILE_BYTES = 100 * 1024 * 1024

/** How each kind of image that Harness takes begins, in Latin-1. A name says too little, and stdin has none. */
const IMAGES = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
}

/**
 * What each request has attached, by path. The tasks of a batch share their copies, and may start hours later.
 * @type {WeakMap<Caller, Map<string, { mediaType?: string, blocks: object[] }>>}
 */
const attached = new WeakMap()

/** @type {Feature} */
export async function attach({ options: { attach: paths = [] }, caller, harness, agent, model }) {
  if (!paths.length) return undefined
  if (paths.length > MAX_ATTACHMENTS) {
    throw new Refusal('too_large', `a message takes ${MAX_ATTACHMENTS} attachments; name the others in its text`)
  }
  const known = attached.get(caller) ?? new Map()
  attached.set(caller, known)
  const files = await Promise.all(paths.map(path => (known.has(path) ? { path, ...known.get(path) } : inspect(path))))
  const image = files.find(({ mediaType }) => mediaType)
  const selection = model ?? modelOf(harness, agent)
  if (image && !(await seesImages(harness, selection))) {
    throw new Refusal('usage', `${selection.model} cannot see images, and ${image.path} is one; choose another model`)
  }
  for (const { path, mediaType } of files) {
    if (!known.has(path)) known.set(path, { mediaType, blocks: await store(harness, path, mediaType) })
  }
  const content = paths.flatMap(path => known.get(path).blocks)
  return () => ({ content })
}

/**
 * @param {Harness} harness
 * @param {string} path
 * @param {string} [mediaType]
 */
async function store(harness, path, mediaType) {
  try {
    const image = mediaType ? [await storeImage(harness, path, await readFile(path), mediaType)] : []
    // An image too, since Harness may shrink the one that the model sees, and commands need the original.
    return [...image, await storeFile(harness, path)]
  } catch (error) {
    throw new Refusal(mediaType ? 'usage' : 'failed', `cannot attach ${path}: ${messageOf(error)}`)
  }
}

/** @param {string} path */
async function inspect(path) {
  if (typeof path !== 'string' || !isAbsolute(path)) {
    throw new Refusal('usage', `cannot attach ${path}; give each file's absolute path`)
  }
  /** @type {(error: unknown) => never} */
  const unreadable = error => {
    throw new Refusal('usage', `cannot attach ${path}: ${messageOf(error)}`)
  }
  const found = await stat(path).catch(unreadable)
  if (!found.isFile()) throw new Refusal('usage', `${path} is not a file; attach files, or name it in the message`)
  if (found.size > MAX_FILE_BYTES) {
    throw new Refusal('too_large', `${path} is larger than 100 MiB; name it in the message instead`)
  }
  const file = await open(path).catch(unreadable)
  const { buffer } = await file.read(Buffer.alloc(12)).finally(() => file.close())
  const opening = buffer.toString('latin1')
  return { path, mediaType: Object.entries(IMAGES).find(([, start]) => start.test(opening))?.[0] }
}
