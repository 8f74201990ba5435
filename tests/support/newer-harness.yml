# Makes the pinned Harness imitate 0.2.2: pass it with --patch, or in DSH_BATON_PATCHES.
- {id: session-controller, inject: [typertGateway]}
- insert:
    - {id: newer-harness, name: ./newer-harness.js}
