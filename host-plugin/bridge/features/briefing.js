/** Tells the worker where it is. Other features add their lines through the `briefing` hook. */

/** @import { Feature } from './types.js' */
import { addContext } from '../harness/context.js'

const ALWAYS = [
  'Another program has delegated this task. Only your closing message goes back to it, so make that a whole report.',
  'Before you finish, stop the servers and other background jobs that you started, unless asked to leave them running.',
]
const TEMP = 'Files in /tmp may not outlast the command that wrote them.'

/** @type {Feature} */
export function briefing() {
  return (run, agent) => {
    const losesTemp = process.platform === 'linux' && run.record.permission === 'workspace-write'
    const text = () => [...ALWAYS, ...(losesTemp ? [TEMP] : []), ...run.briefing].join('\n')
    /** @type {(() => void) | undefined} */
    let remove
    return {
      started() {
        remove = addContext(agent, text)
      },
      ended: () => remove?.(),
    }
  }
}
