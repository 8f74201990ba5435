/** Hides credentials in text that is bound for the browser. */

const MASK = '•••'
/** Shorter values, such as `1`, would match all over a text. */
const SHORTEST_SECRET = 4

const NAME = String.raw`[\w.-]{0,40}(?:key|token|secret|pass(?:word|wd)?|pwd|auth(?:orization)?|credential|cookie)s?`
const VALUE = String.raw`"[^"]*"|'[^']*'|[^\s"',;&]+`
const SCHEME = String.raw`(?:(?:Bearer|Basic|Token) +)?`

/** In each, the first group stays and the rest of the match goes. */
const PATTERNS = [
  /(:\/\/)[^\s/:]+:(?!\d+\/)\S*(?=@)/g,
  /(:\/\/)[^\s/]+(?=@)/g,
  /([?&#][\w.%[\]-]+=)[^\s&#"']+/g,
  /(\b(?:Bearer|Basic) +)[\w.~+/=-]{6,}/g,
  /((?:^|\s)(?:-H|--headers?)[ =]["'][\w-]+: *)[^"']+/g,
  /((?:^|\s)(?:-H|--headers?)[ =][\w-]+:)\S+/g,
  /((?:^|\s)(?:-u|--user)[ =]["']?[^\s:]+:)[^\s"']+/g,
  new RegExp(String.raw`((?:^|[\s"'=])[A-Z][A-Z\d_]+=)(?:${VALUE})`, 'g'),
  new RegExp(String.raw`(\b${NAME}\\?["']? *[=:] *)${SCHEME}(?:${VALUE})`, 'gi'),
  new RegExp(String.raw`((?:^|\s)-${NAME} +)(?!-)(?:${VALUE})`, 'gi'),
]

/** Issuers' prefixes, UUIDs, and long runs that mix letters with digits. */
const TOKENS = [
  /^(?:[sprt]k[-_]|gh[pousr]_|glpat-|xox\w-|eyJ).{8}/,
  /^[\da-f]{8}-[\da-f-]{27}$/i,
  /(?=[a-z]{0,19}\d)(?=\d{0,19}[a-z])[a-z\d]{20}/i,
]

/**
 * @param {string} text
 * @param {string[]} [secrets] Values known to be private, whatever they look like.
 */
export function redact(text, secrets = []) {
  const known = secrets.filter(secret => secret.length >= SHORTEST_SECRET).sort((a, b) => b.length - a.length)
  for (const secret of known) text = text.replaceAll(secret, MASK)
  for (const pattern of PATTERNS) text = text.replace(pattern, `$1${MASK}`)
  return text.replace(/[\w-]{11,}/g, word => TOKENS.some(token => token.test(word)) ? MASK : word)
}

/**
 * The values that `redact` would hide in `text`, so that they can also be hidden where a program repeats them bare.
 * @param {string} text
 */
export function secretsIn(text) {
  return PATTERNS.flatMap(pattern => [...text.matchAll(pattern)])
    .flatMap(([match, kept]) => match.slice(kept.length).split(/[\s:"']+/))
}
