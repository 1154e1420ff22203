#!/bin/bash
# A custom plug-in for node-problem-detector: 0 is well, 1 a problem, and anything else unknown.
set -u

log=$(find /var/log/pods -path '*nvidia-device-plugin*' -name '*.log' -printf '%T@ %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2)
if [ -n "$log" ] && grep -m 1 -o 'XidCriticalError.*unhealthy' "$log" 2>/dev/null; then
  exit 1
fi
