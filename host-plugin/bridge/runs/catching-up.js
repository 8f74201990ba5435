/** What a worker is told after its worktree has caught up with the checkout. */

/** @import { Conflict } from '../../types.js' */
import { fenced } from '../text.js'

const MAX_NAMES = 30
const MAX_HUNKS = 10

const MANIFEST = new RegExp(
  '(^|/)(package\\.json|package-lock\\.json|npm-shrinkwrap\\.json|pnpm-(lock|workspace)\\.yaml|bun\\.lockb|' +
    'pyproject\\.toml|setup\\.(py|cfg)|requirements[^/]*\\.txt|Pipfile|Cargo\\.toml|go\\.(mod|sum)|Gemfile|' +
    'composer\\.json|pom\\.xml|build\\.gradle(\\.kts)?|[^/]+\\.(lock|csproj))$',
)

/**
 * @param {string[]} incoming
 * @returns {string[]} Paragraphs; none if nothing came in.
 */
export function describeIncoming(incoming) {
  if (!incoming.length) return []
  const paragraphs = [
    'The project has moved on since you began, and its changes have been brought into your folder as uncommitted ' +
      `edits. They are other people's work, so keep them. These files changed: ${names(incoming)}.`,
  ]
  const manifests = incoming.filter(path => MANIFEST.test(path))
  if (manifests.length) {
    paragraphs.push(`Among them is a manifest or lock file, so you may need to install again: ${names(manifests)}.`)
  }
  return paragraphs
}

/**
 * @param {Conflict[]} conflicts
 * @param {string} [origin] The session's folder in the checkout.
 * @returns {string[]} Paragraphs; none if there is no conflict.
 */
export function describeConflicts(conflicts, origin) {
  if (!conflicts.length) return []
  const shown = conflicts.slice(0, MAX_HUNKS).map(({ path, hunk }) => `${path}:\n${fenced(hunk)}`)
  const rest = conflicts.slice(MAX_HUNKS).map(({ path }) => path)
  const unmarked =
    'A conflict that is described in words has no markers: leave that file as it should be, and delete any ' +
    `copy whose name ends in ~task or ~checkout.${origin ? ` You can read the other side in ${origin}.` : ''}`
  return [
    'Your work conflicts with those changes. Below, "task" is your side and "checkout" is the other, and paths start ' +
      "at the repository's root. Edit each file so that it does what both sides meant, and leave no conflict marker.",
    ...shown,
    ...(rest.length ? [`There are conflicts in these as well: ${names(rest)}.`] : []),
    ...(conflicts.every(({ hunk }) => /^(<{7}|>{7})/m.test(hunk)) ? [] : [unmarked]),
  ]
}

/** @param {string[]} paths */
function names(paths) {
  const more = paths.length > MAX_NAMES ? `, and ${paths.length - MAX_NAMES} more` : ''
  return paths.slice(0, MAX_NAMES).join(', ') + more
}
