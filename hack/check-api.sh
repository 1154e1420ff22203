#!/usr/bin/env bash
# Fails if the exported Go API is no longer compatible with the release's.
# The release's declarations are kept in hack/testdata/released-api, so this needs no git history.
set -euo pipefail
cd "$(dirname "$0")/.."

apidiff=$(go tool -modfile hack/tools.mod -n apidiff)
status=0
for released in hack/testdata/released-api/*; do
  package=$(basename "$released")
  [ "$package" != wedge ] || package=.
  changes=$("$apidiff" -incompatible "./$released" "./$package")
  if [ -n "$changes" ]; then
    printf 'package %s breaks the released API; keep what it exported, and mark that as deprecated:\n%s\n' "$package" "$changes" >&2
    status=1
  fi
done
exit "$status"
