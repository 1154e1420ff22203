apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: node-state}
spec:
  summary: A hand-made fault changes a node, and nothing undoes it. The next arm on that node must not notice.
  lab:
    kind: {workers: 1}
  given:
    - note: the node is clean
      exec:
        node: worker-1
        run: |
          set -e
          if nft list table ip left_over || pgrep -x sleep || grep left-over /etc/motd /proc/mounts; then exit 1; fi
          test ! -e /usr/local/left-over && test -e /etc/issue
    - apply: {file: "builtin:workloads/gpu-pod.yaml", with: {name: work, node: $(nodes.worker-1), gpus: 1}}
  when:
    - cause: true
      exec:
        node: worker-1
        run: |
          set -e
          nft add table ip left_over
          setsid -f sleep 1d >/dev/null 2>&1
          echo left-over >>/etc/motd
          rm /etc/issue
          mkdir /usr/local/left-over
          mount -t tmpfs -o size=1m tmpfs /usr/local/left-over
    - {cause: true, wait: size(pods) == 1}
  healthy: pods.exists(p, p.working)
