# Harness changes weekly. This runs the main job on what npm serves today, beside the pinned version of test.yml.
name: Newest Harness

on:
  schedule:
    - cron: '17 4 * * *'
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        tag: [latest, next, alpha]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      BATON_TEST_HARNESS: ${{ github.workspace }}/target/harness-npm
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          rustup default stable
      - name: Install Harness
        run: |
          npm install --global --prefix "$BATON_TEST_HARNESS" "@deepseek-ai/dsh@${{ matrix.tag }}"
          "$BATON_TEST_HARNESS/bin/dsh" --version | tee -a "$GITHUB_STEP_SUMMARY"
          # Harness's sandbox needs user namespaces.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Run the scenarios
        run: |
          source scripts/lib.sh
          need bwrap bubblewrap
          need_node_modules
          cargo test --locked --test it -- live::runs live::options live::requests live::sessions live::mcp_tools
      - name: Open the page
        if: ${{ !cancelled() }}
        run: |
          source scripts/lib.sh
          need chromium chromium
          cargo build --locked --bins --examples
          node --test tests/page/page.test.js
