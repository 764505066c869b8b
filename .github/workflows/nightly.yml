name: Nightly performance

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  measure:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # The baseline is an earlier commit.
          persist-credentials: false
      - run: rustup default 1.100
      - name: Restore the history
        uses: actions/cache/restore@v5
        with:
          path: results/history.jsonl
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      - name: Measure
        shell: bash
        run: make --silent nightly | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Save the history
        if: ${{ !cancelled() && hashFiles('results/history.jsonl') != '' }}
        uses: actions/cache/save@v5
        with:
          path: results/history.jsonl
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
      # A cache is dropped after a week without use, and this copy lasts longer.
      - name: Keep the history, the runs and the trends
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: nightly-${{ github.run_attempt }}
          path: |
            results/history.jsonl
            results/nightly
            reports/trends
