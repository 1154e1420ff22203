#!/usr/bin/env bash
# Runs as root in the guest: unpacks the kit, and runs its script as an ordinary user.
set -euo pipefail

readonly kit=/mnt/kit home=/home/tester

install $kit/wedge $kit/job /usr/local/bin/
# The engine has restarted the nodes of a guest that was killed.
runuser --user tester -- wedge lab down
if [ -e $kit/images.tar ]; then
  echo "guest: loading images"
  docker load --quiet --input $kit/images.tar
fi
rm -rf $home/runs
mkdir -p $home/.cache/wedge $home/runs
cp --recursive --update=none $kit/cache $home/.cache/wedge/
chown --recursive tester: $home

status=0
cd $home/runs
WEDGE_TIME_SCALE=$(cat $kit/time-scale) runuser --user tester -- job </dev/null 2>&1 | cat || status=$?
cp --recursive . /mnt/out/
echo $status >/mnt/out/status
