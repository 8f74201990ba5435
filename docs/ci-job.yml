# Has Harness review each pull request, and puts the findings in the run's summary. A blocker fails the job.
#
# Copy this file to .github/workflows/ and review-schema.json to .github/, then set these in the repository's settings:
#   the secret    DEEPSEEK_API_KEY
#   the variable  DSH_BATON_WHEEL, the URL of the wheel for Linux on x86-64 in a release of dsh-baton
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
          WHEEL: ${{ vars.DSH_BATON_WHEEL }}
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          python3 -m venv "$RUNNER_TEMP/baton"
          "$RUNNER_TEMP/baton/bin/pip" install "dsh-baton[harness] @ $WHEEL"
          echo "$RUNNER_TEMP/baton/bin" >> "$GITHUB_PATH"

      # The step fails unless the run completes with no blocker. Text from the pull request reaches the shell only in a
      # variable.
      - name: Review
        env:
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          BASE: ${{ github.base_ref }}
        run: |
          dsh-baton doctor
          dsh-baton run --permission read-only --deadline 1200 --schema .github/review-schema.json \
            "List the real faults in what HEAD has changed since it left origin/$BASE" > "$RUNNER_TEMP/review.json"
          jq -r '.findings[] | "- \(.severity): \(.file):\(.line) \(.problem)"' "$RUNNER_TEMP/review.json" \
            | tee -a "$GITHUB_STEP_SUMMARY"
          jq -e 'all(.findings[]; .severity != "blocker")' "$RUNNER_TEMP/review.json" > /dev/null
