/** A session can move its sandbox to another folder during a run, where the run's evidence does not follow. */

/** @import { Feature } from './types.js' */
import { folderOf } from '../harness/sessions.js'

/** @type {Feature} */
export function noticeMove({ harness }) {
  return (run, agent) => ({
    ended() {
      const { changes, cwd } = run.record
      const folder = changes && folderOf(harness, agent)
      if (!changes || folder === cwd) return
      const note = [changes.note, `the session moved to ${folder}, and changes there are not listed`]
      run.note({ changes: { ...changes, partial: true, note: note.filter(Boolean).join('; ') } })
    },
  })
}
