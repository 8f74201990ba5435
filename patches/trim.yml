# Rows that an engine has no use for. None of them changes what a task can do, and each costs time at every boot or turn.
# DSH_BATON_PATCHES comes after this file, so it can turn any of them back on. A release that lacks a row skips it.

# The browser's halves.
- {id: ui-account-notifications, disabled: true}
- {id: ui-agent-preset, disabled: true}
- {id: ui-agent-team, disabled: true}
- {id: ui-approval, disabled: true}
- {id: ui-attachment, disabled: true}
- {id: ui-brand-official, disabled: true}
- {id: ui-chat, disabled: true}
- {id: ui-commands, disabled: true}
- {id: ui-connector-account, disabled: true}
- {id: ui-context-menu, disabled: true}
- {id: ui-conversation, disabled: true}
- {id: ui-cordis, disabled: true}
- {id: ui-deepseek-model-label-1017, disabled: true}
- {id: ui-deliverables, disabled: true}
- {id: ui-file-actions, disabled: true}
- {id: ui-file-drag, disabled: true}
- {id: ui-goal, disabled: true}
- {id: ui-input-trigger, disabled: true}
- {id: ui-jobs, disabled: true}
- {id: ui-layout, disabled: true}
- {id: ui-message-feedback, disabled: true}
- {id: ui-model-selection, disabled: true}
- {id: ui-open-in-app, disabled: true}
- {id: ui-permission, disabled: true}
- {id: ui-plan, disabled: true}
- {id: ui-plugin-manager, disabled: true}
- {id: ui-reference, disabled: true}
- {id: ui-renderer, disabled: true}
- {id: ui-schedule, disabled: true}
- {id: ui-secret-mask, disabled: true}
- {id: ui-session, disabled: true}
- {id: ui-session-panel, disabled: true}
- {id: ui-session-status, disabled: true}
- {id: ui-settings, disabled: true}
- {id: ui-settings-account, disabled: true}
- {id: ui-settings-agent-loop, disabled: true}
- {id: ui-settings-general, disabled: true}
- {id: ui-settings-models, disabled: true}
- {id: ui-settings-plugin-inventory, disabled: true}
- {id: ui-settings-plugins, disabled: true}
- {id: ui-settings-session-log, disabled: true}
- {id: ui-settings-shell, disabled: true}
- {id: ui-settings-subagent, disabled: true}
- {id: ui-settings-web-search, disabled: true}
- {id: ui-shortcuts, disabled: true}
- {id: ui-sidebar, disabled: true}
- {id: ui-sidebar-browser, disabled: true}
- {id: ui-sidebar-documentpreview, disabled: true}
- {id: ui-sidebar-files, disabled: true}
- {id: ui-sidebar-right, disabled: true}
- {id: ui-sidebar-terminal, disabled: true}
- {id: ui-skill, disabled: true}
- {id: ui-subagent, disabled: true}
- {id: ui-theme, disabled: true}
- {id: ui-tool, disabled: true}
- {id: ui-trajectory, disabled: true}
- {id: ui-user-questions, disabled: true}
- {id: ui-workflow-run, disabled: true}
- {id: ui-workspace, disabled: true}
- {id: entry-customization, disabled: true}
- {id: locale, disabled: true}
- {id: shortcuts, disabled: true}
- {id: resources, disabled: true}
- {id: cordis-client-runner, disabled: true}

# Services that only a page calls. `typert-gateway` stays, since from 0.2.2 on the session controller needs it.
- {id: typert-loader, disabled: true}
- {id: config-editor, disabled: true}
- {id: settings, disabled: true}
- {id: message-feedback, disabled: true}
- {id: session-log-download, disabled: true}
- {id: plugin-inventory, disabled: true}
- {id: job-controller, disabled: true}
- {id: terminal-controller, disabled: true}
- {id: workspace-files, disabled: true}
- {id: account-controller, disabled: true}
- {id: settings-controller, disabled: true}
- {id: command-feedback, disabled: true}
- {id: session-stats, disabled: true}
- {id: session-turn-outline, disabled: true}
- {id: open-in-app, disabled: true}
- {id: directory-picker, disabled: true}
- {id: workspace-controller, disabled: true}
- {id: office-to-pdf, disabled: true}

# Telemetry, which by default only reports feedback given on a page.
- {id: otel, disabled: true}
- {id: session-telemetry-otel, disabled: true}

# The list of installed plugins that goes with each request to DeepSeek.
- {id: plugin-package-inventory-deepseek, disabled: true}

# The model call for a title. An engine lets go of a session when its work ends, and would often drop a title that had
# been paid for. The message's opening words serve instead.
- {id: session-title-llm, disabled: true}
- {id: session-title, config: {fallbackMaxWords: 12, fallbackMaxBytes: 80, maxTitleBytes: 80}}

# The cache of titles for the sidebar, which is read whole at boot and rewritten at each turn.
- {id: session-projection-cache, disabled: true}
