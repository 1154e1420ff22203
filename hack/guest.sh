#!/usr/bin/env bash
# Runs scenarios in an emulated Debian 13 guest: cgroup v2, Debian's Docker, an ordinary user and no network.
#
#   hack/guest.sh [SCRIPT]   runs SCRIPT there, by default hack/guest/scenarios.sh, and exits with its status
#
# SLOWDOWN is how many times slower than the host's the guest's clock runs, by default 5.
# IMAGES and WEDGE_TIME_SCALE are as for wedge. What the script leaves in its folder comes back in reports/out/guest.
set -euo pipefail
job=$(realpath "${1:-$(dirname "$0")/guest/scenarios.sh}")
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/sbin

readonly packages=linux-image-amd64,systemd-sysv,udev,dbus,kmod,docker.io,docker-cli,iptables,procps
readonly slowdown=${SLOWDOWN:-5}
readonly out=$PWD/reports/out/guest
readonly store=${WEDGE_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/wedge}/guest
machine=$store/$({ echo "$packages" && cat hack/guest/guest.service; } | sha256sum | cut -c 1-12)
emulator=$store/qemu

die() { echo "guest: $*" >&2; exit 3; }

[ "$(uname -sm)" = "Linux x86_64" ] || die "the guest runs this host's programs and images, so the host must be Linux on x86-64"
[[ $slowdown =~ ^[1-9][0-9]*$ ]] || die "SLOWDOWN is '$slowdown': give a whole number, such as 5"
for tool in mmdebstrap fakeroot mke2fs; do
  command -v "$tool" >/dev/null || die "$tool is missing: install the packages mmdebstrap, fakeroot and e2fsprogs"
done
if ! docker version >/dev/null 2>&1; then
  export DOCKER_HOST=unix:///run/wedge-engine/docker.sock PATH=$PATH:/var/lib/wedge-engine/programs/usr/bin
fi

mkdir -p "$store"
exec 9>"$store/lock"
flock --nonblock 9 || die "another guest is using $store"
scratch=$store/scratch
rm -rf "$scratch" "$out"
mkdir -p "$scratch/kit" "$out"
trap 'rm -rf "$scratch"' EXIT

# The disk is kept, so that images are loaded only once.
make_machine() {
  echo "guest: building its disk" >&2
  mkdir "$scratch/machine" "$scratch/root"
  # shellcheck disable=SC2016 # mmdebstrap sets $1
  mmdebstrap --quiet --variant=apt --include="$packages" \
    --customize-hook='chroot "$1" useradd --create-home --groups docker tester' \
    --customize-hook='upload hack/guest/guest.service /etc/systemd/system/guest.service' \
    --customize-hook='chroot "$1" systemctl enable guest.service' \
    --customize-hook='echo guest >"$1/etc/hostname" && : >"$1/etc/resolv.conf"' \
    trixie "$scratch/root.tar"
  # shellcheck disable=SC2016
  fakeroot sh -ec 'tar -xf "$0/root.tar" -C "$0/root" && mke2fs -q -t ext4 -d "$0/root" "$0/machine/disk" 40G' "$scratch"
  cp "$scratch"/root/boot/vmlinuz-* "$scratch/machine/kernel"
  cp "$scratch"/root/boot/initrd.img-* "$scratch/machine/initrd"
  mv "$scratch/machine" "$machine"
}

unpack_emulator() {
  mkdir "$scratch/qemu"
  mmdebstrap --quiet --variant=extract --include=qemu-system-x86,libfaketime trixie | tar -x -C "$scratch/qemu" ./usr
  mv "$scratch/qemu" "$emulator"
}

# Emulated cores cannot keep up with Kubernetes' own timers. With every clock slowed, they seem that much faster to the guest.
qemu() {
  local libraries=$emulator/usr/lib/x86_64-linux-gnu rate
  rate=$(LC_ALL=C awk "BEGIN { print 1 / $slowdown }")
  LC_ALL=C FAKETIME="+0 x$rate" QEMU_MODULE_DIR=$libraries/qemu \
    "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" --preload "$libraries/faketime/libfaketimeMT.so.1" \
    "$emulator/usr/bin/qemu-system-x86_64" -L "$emulator/usr/share/qemu" -L "$emulator/usr/share/seabios" "$@"
}

[ -d "$machine" ] || make_machine
[ -d "$emulator" ] || unpack_emulator
go run ./harness/cmd/dev/labkit "${IMAGES:-auto}" "$scratch/kit"
touch "$machine/loaded"
mapfile -t unloaded < <(grep --fixed-strings --line-regexp --invert-match --file "$machine/loaded" "$scratch/kit/images.txt")
((${#unloaded[@]} == 0)) || docker save "${unloaded[@]}" >"$scratch/kit/images.tar"
cp bin/wedge hack/guest/boot.sh "$scratch/kit/"
cp "$job" "$scratch/kit/job"
echo "${WEDGE_TIME_SCALE:-1}" >"$scratch/kit/time-scale"

echo "guest: booting; its console is in $out/console.log" >&2
qemu -accel tcg,thread=multi -cpu Nehalem -smp "$(nproc)" -m 8G -nic none -nodefaults -display none -no-reboot \
  -kernel "$machine/kernel" -initrd "$machine/initrd" -append "root=/dev/vda rw console=ttyS0 quiet mitigations=off init_on_alloc=0 panic=-1" \
  -drive "file=$machine/disk,format=raw,if=virtio,cache=unsafe,discard=unmap" \
  -virtfs "local,path=$scratch/kit,mount_tag=kit,security_model=none,readonly=on" \
  -virtfs "local,path=$out,mount_tag=out,security_model=none" \
  -serial "file:$out/console.log" -serial file:/dev/stdout </dev/null | cat

[ -e "$out/status" ] || die "it stopped before the script ended; see $out/console.log"
cat "$scratch/kit/images.txt" >>"$machine/loaded"
exit "$(cat "$out/status")"
