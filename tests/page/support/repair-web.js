/**
 * A plugin that lets the page of the PyPI build of Harness boot. That build nests the directory picker where the
 * workspace controller cannot resolve it.
 */

import { registerHooks } from 'node:module'

export const inject = ['loader']

export async function apply(ctx) {
  const picker = '@deepseek-ai/dsh-host-directory-picker'
  const parentURL = import.meta.resolve(`${picker}-browse`)
  registerHooks({ resolve: (id, context, next) => next(id, id === picker ? { ...context, parentURL } : context) })
  await ctx.loader.create({ name: '@deepseek-ai/dsh-api-workspace-controller' })
}
