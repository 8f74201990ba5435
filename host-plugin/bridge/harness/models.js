/** Which provider, model and effort a session uses. None of this touches the user's defaults. */

/** @import { Agent, Harness, Selection } from './types.js' */
import { Refusal } from '../errors.js'
import { selectionOf } from './releases.js'

const KEY = 'deepseek-official'
const SIGN_IN = 'deepseek-account'

/**
 * @param {Harness} harness
 * @param {Agent} [agent] None for the default.
 */
export const modelOf = (harness, agent) =>
  (agent && selectionOf(harness, agent)) ?? harness.agentDefaultModel.currentSelection()

/**
 * What the session has to switch to, because the sender asked or because its provider has no credentials here.
 * @param {Harness} harness
 * @param {{ model?: string, effort?: string, account?: boolean }} wish
 * @param {Agent} [agent]
 * @returns {Promise<Selection | undefined>} Nothing if it can stay as it is.
 */
export async function chooseModel(harness, { model, effort, account }, agent) {
  const current = modelOf(harness, agent)
  const provider = await chooseProvider(harness, account, current.provider)
  if (provider === current.provider && !model && !effort) return undefined

  const { groups } = await harness.sessionController.modelCatalog()
  const offered = groups
    .filter(group => account === undefined || (group.id === SIGN_IN) === account)
    .sort((a, b) => Number(b.id === provider) - Number(a.id === provider))
    .flatMap(group => group.models.map(entry => ({ ...entry, provider: group.id })))
  const own = offered.filter(entry => entry.provider === provider)
  const found = model
    ? offered.find(entry => entry.id === model || `${entry.provider}/${entry.id}` === model)
    : (own.find(entry => entry.id === current.model) ?? (provider === current.provider ? undefined : own[0]))
  if (!found && model) {
    const names = offered.map(entry => (entry.provider === provider ? entry.id : `${entry.provider}/${entry.id}`))
    throw new Refusal('unknown_model', `there is no model ${model}; use one of ${names.join(', ')}`)
  }
  // The sign-in's catalog comes over the network, and its absence should not stop a send.
  if (!found) return { ...current, provider, ...(effort && { reasoningEffort: effort }) }

  const efforts = found.reasoning?.efforts.map(({ id }) => id) ?? []
  if (effort && !efforts.includes(effort)) {
    const next = efforts.length ? `use one of ${efforts.join(', ')}` : 'leave it out'
    throw new Refusal('unknown_effort', `${found.id} has no effort ${effort}; ${next}`)
  }
  const reasoningEffort = effort ?? efforts.find(id => id === current.reasoningEffort)
  return { provider: found.provider, model: found.id, ...(reasoningEffort && { reasoningEffort }) }
}

/**
 * The first provider that has credentials. No secret is read.
 * @param {Harness} harness
 * @param {boolean | undefined} account `DSH_BATON_ACCOUNT`.
 */
export async function chooseProvider(harness, account, preferred = modelOf(harness).provider) {
  const order = account ? [SIGN_IN] : [preferred, modelOf(harness).provider, KEY, SIGN_IN]
  for (const provider of new Set(order)) {
    if ((account !== false || provider !== SIGN_IN) && (await hasCredentials(harness, provider))) return provider
  }
  const unset = account === false ? 'unset DSH_BATON_ACCOUNT and ' : ''
  const fix = account
    ? 'DSH_BATON_ACCOUNT is 1, but nobody is signed in; sign in to the Harness app, or unset it'
    : `Harness has no credentials; set DEEPSEEK_API_KEY, or ${unset}sign in to the Harness app`
  throw new Refusal('no_credentials', fix)
}

/**
 * @param {Harness} harness
 * @param {string} provider
 */
async function hasCredentials({ llm, deepseekAccount }, provider) {
  if (!llm.listProviders().some(({ id }) => id === provider)) return false
  if (provider === SIGN_IN) return (await deepseekAccount?.getState())?.status === 'credential-stored'
  // Without a key this provider lists no models. Others may need no credentials at all.
  return provider !== KEY || (await llm.listModels(KEY)).length > 0
}
