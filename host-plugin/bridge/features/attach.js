/** `attach`: files and images that go with the message. They are copied at the send, as they are then. */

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

/** @type {Feature} */
export async function attach({ options: { attach: paths = [] }, harness, agent, model }) {
  if (!paths.length) return undefined
  if (paths.length > MAX_ATTACHMENTS) {
    throw new Refusal('too_large', `a message takes ${MAX_ATTACHMENTS} attachments; name the others in its text`)
  }
  const files = await Promise.all(paths.map(inspect))
  const image = files.find(({ mediaType }) => mediaType)
  const selection = model ?? modelOf(harness, agent)
  if (image && !(await seesImages(harness, selection))) {
    throw new Refusal('usage', `${selection.model} cannot see images, and ${image.path} is one; choose another model`)
  }
  /** @type {object[]} */
  const content = []
  for (const { path, mediaType } of files) {
    try {
      if (mediaType) content.push(await storeImage(harness, path, await readFile(path), mediaType))
      // An image too, since Harness may shrink the one that the model sees, and commands need the original.
      content.push(await storeFile(harness, path))
    } catch (error) {
      throw new Refusal(mediaType ? 'usage' : 'failed', `cannot attach ${path}: ${messageOf(error)}`)
    }
  }
  return () => ({ content })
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
