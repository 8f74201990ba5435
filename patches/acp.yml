# What `dsh --profile acp` needs in order to carry runs. It is applied last, so no other patch can undo it.

# The variable alone loses to the user's default preset, so its mode is made the only preset that there is.
- id: permission
  config: !!js >-
    (mode => ({presets: {[mode]: {sandbox: mode, approval: 'ask'}}, defaultPreset: mode}))
    (process.env.DSH_PERMISSION_MODE)

# Harness 0.1 answers a prompt while its jobs, sub-agents and goals still work, and ACP tells of none of them.
- {id: tool-bash, config: {enableRunInBackground: false, promoteOnTimeout: false}}
- {id: tool-pwsh, config: {enableRunInBackground: false, promoteOnTimeout: false}}
- {id: tool-subagent, config: {provider: spawn, toolName: subagent, enableRunInBackground: false}}
- {id: tool-goal, disabled: true}
