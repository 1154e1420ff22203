name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly-${{ github.ref }}

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    env:
      INDEX: ${{ matrix.shard }}
      TOTAL: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/lab-host
      # The suite runs `make dist`, which builds the agents for arm64 too.
      - run: sudo apt-get update && sudo apt-get install --yes crossbuild-essential-arm64
      # It ends before the job does, so that a run that hangs is still uploaded.
      - run: make nightly IMAGES=pull SHARD="$INDEX/$TOTAL"
        timeout-minutes: 320
      # An artifact refuses some of the characters in logs' names, and an archive does not.
      - name: Pack the run folders
        if: ${{ !cancelled() }}
        run: tar -czf "shard-$INDEX.tar.gz" -C reports/out --transform "s,^nightly,shard-$INDEX," nightly
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.tar.gz
          overwrite: true
          retention-days: 3

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: shards
      - name: Fetch the latest result of an earlier night
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          runs=$(gh run list --workflow nightly.yml --branch "$GITHUB_REF_NAME" --status completed --limit 10 --json databaseId --jq '.[].databaseId')
          for run in $runs; do
            if gh run download "$run" --name result --dir previous; then break; fi
          done
      # The merged report has only the runs that should pass, and not the suite's other checks.
      - name: Say that a shard failed
        if: ${{ needs.shard.result != 'success' }}
        run: printf '**A shard failed**, whatever the report below says. Its log and its suite.xml say why.\n\n' >>"$GITHUB_STEP_SUMMARY"
      - name: Merge, compare and summarise
        run: |
          mkdir nightly
          for archive in shards/*.tar.gz; do tar -xzf "$archive" -C nightly; done
          against=()
          if [ -e previous/result.json ]; then against=(--against previous); fi
          bin/wedge report nightly --out nightly "${against[@]}" -o markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Pack the reports
        if: ${{ !cancelled() }}
        run: tar -czf nightly.tar.gz nightly
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: nightly.tar.gz
          overwrite: true
          retention-days: 14
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: result
          path: |
            nightly/result.json
            nightly/junit.xml
          overwrite: true
