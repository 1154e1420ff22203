#!/usr/bin/env bash
# Makes sure that Chromium is installed, for the test of report.html.
set -euo pipefail

! command -v chromium >/dev/null || exit 0
if [ "$(id -u)" != 0 ] || ! grep -qsx 'ID=debian' /etc/os-release; then
  echo "browser: the test of report.html needs chromium on PATH. Install your system's package of that name." \
    "As root on Debian, \`make test\` installs it itself." >&2
  exit 3
fi
echo "browser: installing chromium, for the test of report.html" >&2
apt-get update -qq >&2
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null
