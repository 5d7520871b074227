# For your agent's repository, as .github/workflows/understudy.yml. It expects a regression set in regressions/,
# the agent's command and port in understudy.yaml, and the variables UNDERSTUDY_REPOSITORY and UNDERSTUDY_COMMIT.
name: understudy
on: [pull_request]
permissions:
  contents: read

jobs:
  regressions:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/understudy-package
          key: understudy-ubuntu-24.04-${{ vars.UNDERSTUDY_COMMIT }}
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.UNDERSTUDY_REPOSITORY }}
          ref: ${{ vars.UNDERSTUDY_COMMIT }}
          path: understudy-source
      - name: Build understudy
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          understudy-source/dev package
          install -D -t ~/understudy-package understudy-source/build/understudy_*.deb
          rm -rf understudy-source
      # The package brings the AppArmor profile that the sandbox needs on this runner.
      - name: Install understudy
        run: |
          sudo apt-get update
          sudo apt-get install -y ~/understudy-package/understudy_*.deb
          understudy doctor

      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # Install the agent's dependencies here: the sandbox has no network.

      - name: Replay
        id: replay
        run: understudy replay regressions/ --output "$RUNNER_TEMP/run.jsonl.zst"
      - name: Report
        if: ${{ !cancelled() && steps.replay.conclusion != 'skipped' }}
        working-directory: ${{ runner.temp }}
        run: |
          understudy report run.jsonl.zst --config "$GITHUB_WORKSPACE/understudy.yaml" --output report.html
          understudy report run.jsonl.zst --config "$GITHUB_WORKSPACE/understudy.yaml" --format junit --output junit.xml
      - name: Gate
        if: ${{ !cancelled() && steps.replay.conclusion != 'skipped' }}
        run: understudy report "$RUNNER_TEMP/run.jsonl.zst" --gate offline --format markdown >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && steps.replay.conclusion != 'skipped' }}
        uses: actions/upload-artifact@v4
        with:
          name: understudy-report
          path: |
            ${{ runner.temp }}/report.html
            ${{ runner.temp }}/junit.xml
