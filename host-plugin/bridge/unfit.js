/** How an engine says that its Harness cannot host the plugin. The binary then tries another way. */

import { writeSync } from 'node:fs'

/**
 * @param {string} engineId
 * @param {string} reason
 */
export function reportUnfit(engineId, reason) {
  writeSync(1, `\ndsh-baton unfit ${engineId} ${reason.replace(/\s+/g, ' ')}\n`)
}
