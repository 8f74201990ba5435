/** Hides credentials in prose that is bound for the browser, such as an error. `mask.js` is for commands. */

export const MASK = '•••'
/** A shorter value, such as `1`, is hidden only where it stands alone. */
const SHORT = 4

const NAME = String.raw`[\w.-]{0,40}(?:key|token|secret|pass(?:word|wd)?|pwd|auth(?:orization)?|credential|cookie)s?`
export const SECRET_NAME = new RegExp(`^(?:${NAME}|--pat|-p)$`, 'i')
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
  // Harness's schemas quote all that they refuse.
  text = text.replace(/ but got .*/g, '')
  const spellings = secrets.flatMap(secret =>
    [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed()), ...secret.split(/\r?\n/)])
  for (const secret of spellings.filter(secret => secret.trim()).sort((a, b) => b.length - a.length)) {
    const literal = secret.replace(/[^\w ]/g, char => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
    text = text.replaceAll(secret.length < SHORT ? new RegExp(`(?<!\\w)${literal}(?!\\w)`, 'g') : secret, MASK)
  }
  for (const pattern of PATTERNS) text = text.replace(pattern, `$1${MASK}`)
  return text.replace(/[\w-]{11,}/g, word => TOKENS.some(token => token.test(word)) ? MASK : word)
}
