#!/usr/bin/env bash
# Builds release archives and their checksums in dist/.
#
#   VERSION     the name of the release; by default git's name for this commit
#   PLATFORMS   OS/ARCH pairs, parted by spaces
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
read -ra platforms <<<"${PLATFORMS:-linux/amd64 linux/arm64 darwin/arm64}"

refuse() { echo "dist: $*" >&2; exit 2; }
[[ $version =~ ^[A-Za-z0-9][A-Za-z0-9.+_-]*$ ]] || refuse "VERSION=$version cannot be part of a file name; write it like v1.2.3"
for platform in "${platforms[@]}"; do
  [[ $platform =~ ^[a-z0-9]+/[a-z0-9]+$ ]] || refuse "PLATFORMS has $platform; write it like linux/amd64"
done

# c_compiler names the one that builds for Linux on an architecture.
c_compiler() {
  case $1 in
  "$(go env GOHOSTARCH)") echo "${CC:-cc}" ;;
  amd64) echo x86_64-linux-gnu-gcc ;;
  arm64) echo aarch64-linux-gnu-gcc ;;
  *) refuse "PLATFORMS has the architecture $1; the agents are built for amd64 and arm64" ;;
  esac
}

[ "$(uname -s)" = Linux ] || refuse "the agents need Linux's C library, so releases are built on Linux"
for platform in "${platforms[@]}"; do
  compiler=$(c_compiler "${platform#*/}")
  command -v "$compiler" >/dev/null ||
    refuse "$platform needs $compiler: install Debian's crossbuild-essential-${platform#*/}, or leave it out of PLATFORMS"
done

module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/dist"
CGO_ENABLED=0 go build -o "$work/prebuild" ./harness/cmd/dev/prebuild

for platform in "${platforms[@]}"; do
  name=wedge_${version}_${platform/\//_}
  echo "dist: building $name" >&2
  # Static, since Slurm and HTCondor labs run this very file on their nodes.
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -gcflags=all=-dwarf=false \
    -ldflags "-s -w -X $module/harness/internal/util/buildinfo.release=$version" -o "$work/$name/wedge" ./harness/cmd/wedge
  arch=${platform#*/}
  CC=$(c_compiler "$arch") "$work/prebuild" "$arch" "$work/$arch"
  cp -R "$work/$arch/." "$work/$name/"
  cp LICENSE README.md "$work/$name/"
  cp -R docs "$work/$name/"
  tar --owner=0 --group=0 --numeric-owner -czf "$work/dist/$name.tar.gz" -C "$work" "$name"
done

(cd "$work/dist" && sha256sum -- *.tar.gz >checksums.txt)
rm -rf dist
mv "$work/dist" dist
cat dist/checksums.txt
