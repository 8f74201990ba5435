# Has Harness review each pull request, and puts the review in the run's summary.
#
# Copy this file to .github/workflows/, then set these in the repository's settings:
#   the secret    DEEPSEEK_API_KEY
#   the variable  DSH_BATON_GIT_URL, the git URL from which you install dsh-baton
name: Review with Harness

on: pull_request

permissions:
  contents: read

jobs:
  review:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Install Harness, its sandbox and dsh-baton
        env:
          GIT_URL: ${{ vars.DSH_BATON_GIT_URL }}
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          python3 -m venv "$RUNNER_TEMP/harness"
          "$RUNNER_TEMP/harness/bin/pip" install deepseek-harness-runtime-bin==0.2.1rc2
          echo "DSH_BIN=$RUNNER_TEMP/harness/bin/dsh" >> "$GITHUB_ENV"
          cargo install --locked --git "$GIT_URL" dsh-baton

      # The step fails unless the run completes. Text from the pull request reaches the shell only in a variable.
      - name: Review
        env:
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          BASE: ${{ github.base_ref }}
        run: |
          dsh-baton doctor
          dsh-baton run --permission read-only --deadline 1200 \
            "Review the changes that 'git diff origin/$BASE...HEAD' shows. List real faults, each with its file and line." \
            | tee -a "$GITHUB_STEP_SUMMARY"
