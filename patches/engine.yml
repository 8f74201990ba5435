# What makes a Harness an engine. It is applied last, so no other patch can undo it.

# No port, and nothing that serves or reloads a page.
- {id: webserver, disabled: true}
- {id: web-runtime, disabled: true}
- {id: modules, disabled: true}
- {id: client-hmr, disabled: true}
- {id: hmr, disabled: true}
- {id: harness-dev-context, disabled: true}

# With this row, an approval or question would wait for a browser that never comes.
- {id: api-remotes, disabled: true}

# The user's schedules are the window's to run.
- {id: schedule, disabled: true}

# It runs git with the repository's own configuration, which a task can write. The plugin takes its own evidence.
- {id: workspace-changes, disabled: true}

# Each Harness rewrites workspace.json whole, so sharing the window's would lose workspaces.
- id: storage-json
  config:
    root: !!js JSON.parse(process.env.DSH_BATON_ENGINE).folder

- insert:
    - id: dsh-baton-engine
      name: ../host-plugin/index.js
      config: {engine: true}
