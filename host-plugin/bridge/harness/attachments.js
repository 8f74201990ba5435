/** Harness's store of attachments. Each function that stores gives the block that names the copy in a message. */

/** @import { Harness, Selection } from './types.js' */
import { createReadStream } from 'node:fs'
import { basename } from 'node:path'

/**
 * For a model that does not, Harness would put a note in the place of the image, and the run would complete.
 * @param {Harness} harness
 * @param {Selection} selection
 */
export async function seesImages({ llm }, { provider, model }) {
  const { inputModalities } = await llm.resolveModelInfo(provider, model)
  return inputModalities?.includes('image') ?? true
}

/**
 * @param {Harness} harness
 * @param {string} path
 * @param {Uint8Array} data
 * @param {string} mediaType
 */
export async function storeImage({ attachments }, path, data, mediaType) {
  return { type: 'image', attachment: await attachments.saveImage({ data, mediaType, name: basename(path) }) }
}

/**
 * The model is told where the copy lies.
 * @param {Harness} harness
 * @param {string} path
 */
export async function storeFile({ attachments }, path) {
  // The file may fail to open before Harness reads it. Reading then meets that error, which unheard would end Harness.
  const data = createReadStream(path).on('error', () => {})
  try {
    return { type: 'file', attachment: await attachments.saveFileStream({ data, name: basename(path) }) }
  } finally {
    data.destroy()
  }
}
