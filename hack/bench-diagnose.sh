#!/usr/bin/env bash
# Times `wedge diagnose` against `jq '.items|length'` on a dump of pods, and on a dump a tenth of the size.
# Usage: hack/bench-diagnose.sh [PODS [RUNS]]. It needs jq and GNU time, and takes the program from $WEDGE or bin/wedge.
set -euo pipefail
cd "$(dirname "$0")/.."
pods=${1:-100000} runs=${2:-3} wedge=${WEDGE:-bin/wedge}
for tool in jq /usr/bin/time "$wedge"; do
  command -v "$tool" >/dev/null || {
    echo "$0 needs $tool: install the packages jq and time, and run \`make build\`" >&2
    exit 2
  }
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# dump N prints a list as kubectl does. One pod in a thousand is stuck.
dump() {
  awk -v pods="$1" '
    { template = template "        " $0 "\n" }
    END {
      parts = split(substr(template, 1, length(template) - 1), part, "@")
      print "{\n    \"apiVersion\": \"v1\",\n    \"items\": ["
      for (i = 0; i < pods; i++) {
        value["POD"] = sprintf("%012d", i)
        value["JOB"] = sprintf("%012d", i / 8)
        value["INDEX"] = i % 8
        value["NODE"] = i % 5000
        value["DELETED"] = i % 1000 == 999 ? "\"deletionTimestamp\": \"2026-05-04T09:10:00Z\", " : ""
        for (p = 1; p <= parts; p++) printf "%s", (p % 2 ? part[p] : value[part[p]])
        print (i < pods - 1 ? "," : "")
      }
      print "    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}"
    }' harness/internal/collect/ingest/testdata/pod.json.in
}

# measure LABEL COMMAND… prints the run that took the least CPU time, and leaves the command's output in $scratch/out.
measure() {
  local label=$1
  shift
  for _ in $(seq "$runs"); do
    /usr/bin/time -q -o "$scratch/time" -f '%e %U %S %M' "$@" >"$scratch/out" || [ $? -eq 1 ]
    awk -v label="$label" '{ printf "%-6s %8.2f %8.2f %9.0f\n", label, $1, $2 + $3, $4 / 1024 }' "$scratch/time"
  done | sort -n -k3 | sed -n 1p
}

for count in $((pods / 10)) "$pods"; do
  dump "$count" >"$scratch/pods.json"
  printf '\n%d pods, %s\n%-6s %8s %8s %9s\n' "$count" "$(du -m "$scratch/pods.json" | cut -f1) MiB" "" "wall s" "CPU s" "peak MiB"
  measure jq jq '.items|length' "$scratch/pods.json"
  measure wedge "$wedge" diagnose -o json "$scratch/pods.json"
  found=$(jq '.findings|length' "$scratch/out")
  [ "$found" -eq $((count / 1000)) ] || {
    echo "wedge found $found stuck pods of $((count / 1000))" >&2
    exit 1
  }
done
