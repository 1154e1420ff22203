name: explore

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  search:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        search: [kueue-1, kueue-2, kueue-3, jobset-1, gpu-1, mounts-1]
    env:
      SEARCH: ${{ matrix.search }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/lab-host
      - run: make build
      # Each night has seeds of its own.
      - run: bin/wedge explore "${SEARCH%-*}" --seed "$GITHUB_RUN_NUMBER${SEARCH##*-}" --budget 30m --images pull --out "searches/$SEARCH"
        timeout-minutes: 50
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: search-${{ matrix.search }}
          path: searches
          overwrite: true
          retention-days: 3

  report:
    needs: search
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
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
          pattern: search-*
          merge-multiple: true
          path: searches
      - name: Merge and summarise
        run: bin/wedge report searches --out searches -o markdown >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: searches
          path: searches
          overwrite: true
          retention-days: 14
