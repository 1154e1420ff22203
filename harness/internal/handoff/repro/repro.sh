#!/usr/bin/env bash
# Reproduces what ISSUE.md describes, in a cluster of its own. It needs Linux and Docker, and leaves your kubeconfig alone.
#
#   ./repro.sh           injects the cause. Exit status 0: the symptom appeared; 1: it did not; 3: it could not be tried
#   ./repro.sh control   takes the same steps without the cause
#   ./repro.sh clean     removes a cluster that KEEP=1 left running
#
# It runs scenario/scenario.yaml with Wedge, which is packed in repro/. The cluster's nodes are privileged containers.
# If the scenario has a command for this host, you are shown it and asked; YES=1 answers.
# To try other builds, set NODE_IMAGE, KUEUE_IMAGE, JOBSET_IMAGE, PLUGIN_IMAGE, DEBIAN_IMAGE, or for Slurm and HTCondor HOST_IMAGE.
set -uo pipefail
cd "$(dirname "$0")" || exit 3

give_up() {
  echo "INCONCLUSIVE: $*"
  exit 3
}

arm=${1:-fault}
if [[ ! $arm =~ ^(fault|control|clean)$ ]]; then
  echo "usage: $0 [fault|control|clean]" >&2
  exit 2
fi

export WEDGE_HOME=$PWD/repro/unpacked
if [ ! -e "$WEDGE_HOME/complete" ]; then
  mkdir -p "$WEDGE_HOME" || give_up "this folder cannot be written to"
  repro/wedge-unpack <repro/engine.tar.zst | tar -x -C "$WEDGE_HOME" -f - ||
    give_up "repro/ could not be unpacked; it needs Linux on the architecture that ISSUE.md names"
  touch "$WEDGE_HOME/complete"
fi

if [ "$arm" = clean ]; then exec "$WEDGE_HOME/wedge" lab down; fi
exec "$WEDGE_HOME/wedge" run-unpacked-bundle . "$arm" ${KEEP:+--keep} ${YES:+--yes}
