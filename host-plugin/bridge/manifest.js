/** The plugin's name and version. */

import { fileURLToPath } from 'node:url'
import { readJson } from './home.js'

/** @type {{ name: string, version: string }} */
export const MANIFEST = readJson(fileURLToPath(new URL('../package.json', import.meta.url)))
