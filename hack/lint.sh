#!/usr/bin/env bash
# Runs every linter. actionlint, golangci-lint and shellcheck come from PATH or from .tools/, where .ci/run puts them.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/.tools/bin:$PATH
# golangci-lint caches results with absolute paths. Shared between checkouts, the cache brings back another's findings without their nolint comments.
export GOLANGCI_LINT_CACHE=$PWD/.tools/lint-cache

for tool in actionlint golangci-lint shellcheck; do
  command -v "$tool" >/dev/null || {
    echo "make lint needs $tool on PATH: \`hack/tools.sh\` installs it in .tools/" >&2
    exit 2
  }
done

check_go() {
  echo "go vet and golangci-lint: $*"
  go vet -tags live "$@"
  golangci-lint run "$@"
}

CGO_ENABLED=0 check_go ./...
CGO_ENABLED=1 CGO_CFLAGS='-O2 -Wno-deprecated-declarations' check_go ./harness/cmd/wedge-agent/... ./harness/internal/agent/gpu/... ./harness/internal/agent/cuda/...

echo "apidiff"
CGO_ENABLED=0 hack/check-api.sh

echo "go mod tidy, shellcheck, actionlint and cc"
go mod tidy -diff
shopt -s globstar nullglob
shellcheck .ci/run {docs,examples,fixtures,hack,harness}/**/*.sh
actionlint .github/workflows/*.yml
cc -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Werror -fsyntax-only fakegpu/lib/nvml.c fixtures/images/pause/pause.c
