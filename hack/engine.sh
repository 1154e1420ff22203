#!/usr/bin/env bash
# Makes sure that a Docker engine answers. Where none does, and we are root on
# Debian, starts a private one in a network namespace with no route out.
#
#   hack/engine.sh [up]   start it if needed
#   hack/engine.sh down   stop the private engine; its images stay on disk
set -euo pipefail

# harness/internal/lab/docker looks for the socket and the client at these paths.
readonly run_dir=/run/wedge-engine
readonly home=/var/lib/wedge-engine
readonly socket=$run_dir/docker.sock
readonly netns=wedge-engine
readonly host_link=wedge-host
readonly host_address=10.213.77.1
readonly engine_address=10.213.77.2
readonly programs=$home/programs
PATH=$PATH:/usr/sbin:/sbin

say() { echo "engine: $*" >&2; }
die() { say "$@"; exit 3; }

answers() { PATH=$PATH:$programs/usr/bin timeout 20 docker "$@" version >/dev/null 2>&1; }

install_host_packages() {
  local missing=() package
  # mmdebstrap builds the lab's images, which an engine with no route out cannot pull.
  for package in iptables iproute2 libseccomp2 procps mmdebstrap debian-archive-keyring; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands the field
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# The packages are unpacked, not installed, so that no system service appears.
# dockerd comes from Debian 13: Debian 12's cannot run privileged containers
# on a host that lacks any capability. containerd and runc must match our glibc.
unpack_programs() {
  [ ! -e "$programs/complete" ] || return 0
  say "unpacking Docker from Debian's packages into $programs"
  local work=$home/download mirror deb
  rm -rf "$work" "$programs"
  mkdir -p "$work/lists/partial" "$programs"
  apt-get update -qq >&2
  mirror=$(debian_mirror)
  [ -n "$mirror" ] || die "apt has no Debian mirror; add one to /etc/apt/sources.list"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$work/sources.list"
  local as_root=(-qq -o APT::Sandbox::User=root)
  local trixie=("${as_root[@]}" -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
  (
    cd "$work"
    apt-get "${trixie[@]}" update
    apt-get "${trixie[@]}" download docker.io/trixie docker-cli/trixie
    apt-get "${as_root[@]}" download containerd runc tini
  ) >&2
  for deb in "$work"/*.deb; do dpkg -x "$deb" "$programs"; done
  ln -sf tini-static "$programs/usr/bin/docker-init"
  rm -rf "$work"
  touch "$programs/complete"
}

# A pid file can outlive its process, so the command line has to match too.
stop_daemon() {
  local pid_file=$1 pid
  pid=$(cat "$pid_file" 2>/dev/null) || return 0
  grep -qaF "$run_dir" "/proc/$pid/cmdline" 2>/dev/null || return 0
  kill "$pid"
  timeout 30 pidwait --pidfile "$pid_file" || kill -KILL "$pid" 2>/dev/null || true
}

# Containers outlive an engine that was killed; their shims name our folder.
stop_orphaned_containers() {
  local shim
  for shim in $(pgrep -f "^[^ ]*containerd-shim-runc-v2 .*-address $run_dir/"); do
    pkill -KILL --parent "$shim" || true
    kill -KILL "$shim" 2>/dev/null || true
  done
}

down() {
  stop_daemon "$run_dir/docker.pid"
  stop_daemon "$run_dir/exec/containerd/containerd.pid"
  stop_orphaned_containers
  ip link delete "$host_link" 2>/dev/null || true
  ip netns delete "$netns" 2>/dev/null || true
  findmnt --raw --noheadings --output TARGET | { grep -E "^($run_dir|$home/data)(/|$)" || true; } |
    sort -r | xargs -r -n 1 umount --lazy 2>/dev/null || true
  rm -rf "$run_dir"
}

make_network() {
  [ -z "$(ip -4 route show to root "${host_address%.*}.0/30")" ] ||
    die "${host_address%.*}.0/30 is in use on this host; install Docker instead of using the private engine"
  ip netns add "$netns"
  ip link add "$host_link" type veth peer name uplink netns "$netns"
  ip address add "$host_address/30" dev "$host_link"
  ip link set "$host_link" up
  ip -n "$netns" address add "$engine_address/30" dev uplink
  ip -n "$netns" link set uplink up
  ip -n "$netns" link set lo up
}

start_daemon() {
  mkdir -p "$run_dir" "$home/data"
  # The label tells Wedge where published ports can be reached from the host.
  echo "{\"labels\": [\"wedge.address=$engine_address\"]}" >"$run_dir/daemon.json"
  # nsenter, unlike `ip netns exec`, keeps the cgroup mounts.
  PATH=$programs/usr/sbin:$programs/usr/bin:$PATH setsid --fork nsenter "--net=/run/netns/$netns" \
    dockerd --config-file "$run_dir/daemon.json" --host "unix://$socket" --pidfile "$run_dir/docker.pid" \
    --data-root "$home/data" --exec-root "$run_dir/exec" \
    --containerd-namespace wedge --containerd-plugins-namespace wedge-plugins \
    </dev/null >"$home/dockerd.log" 2>&1 9>&-
  local deadline=$((SECONDS + 60))
  until answers --host "unix://$socket"; do
    ((SECONDS < deadline)) || die "dockerd did not answer in 60 s. The end of $home/dockerd.log:"$'\n'"$(tail "$home/dockerd.log")"
    sleep 0.2
  done
}

lock() {
  exec 9>/run/wedge-engine.lock
  flock 9
}

up() {
  if answers || { [ -z "${DOCKER_HOST:-}" ] && answers --host "unix://$socket"; }; then return 0; fi
  [ -z "${DOCKER_HOST:-}" ] || die "no Docker engine answers at DOCKER_HOST=$DOCKER_HOST; start it, or unset DOCKER_HOST"
  if [ "$(id -u)" != 0 ] || ! grep -qsx 'ID=debian' /etc/os-release; then
    die "no Docker engine answers. Install Docker Engine (https://docs.docker.com/engine/install/), start it," \
      "and join the docker group. As root on Debian, \`make engine\` sets up a private one instead."
  fi
  lock
  ! answers --host "unix://$socket" || return 0
  say "no Docker engine answers, so Wedge starts a private one"
  install_host_packages
  unpack_programs
  down
  make_network
  start_daemon
  say "the private engine is up at unix://$socket, with no route out. Stop it with \`make engine-down\`."
}

case ${1:-up} in
up) up ;;
down)
  [ -e "$run_dir" ] || exit 0
  [ "$(id -u)" = 0 ] || die "only root can stop the private engine"
  lock
  down
  ;;
*)
  say "usage: $0 [up|down]"
  exit 2
  ;;
esac
