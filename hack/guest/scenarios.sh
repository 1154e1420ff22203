#!/usr/bin/env bash
# What `make guest` runs in the guest, as an ordinary user.
set -euo pipefail

id
[[ $(id -u) != 0 && $(docker info --format '{{.CgroupVersion}}') = 2 ]] || {
  echo "this is root, or no cgroup v2, so the run would prove nothing" >&2
  exit 3
}
# The report at the end judges them all.
wedge run fuse-stuck-terminating --workers 1 --set workers=1 --set cycles=1 --arm control,fault,unmount-dead-fuse --out fuse || true
wedge run unkillable-mount --workers 1 --out unkillable || true
wedge run slurm-kill-task-failed slurm-stale-drain slurm-gpu-missing --out slurm || true
wedge report fuse unkillable slurm --out . >/dev/null
