/** dsh-baton's plugin for DeepSeek Harness. */

export const name = 'dsh-baton-host'

export function apply() {}
