# Shows the effect of each fault of a host, and its undoing. The pod reads its own cgroup, of either version.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: host-verbs}
spec:
  summary: Each fault of a host has its effect, and ends when it is released.
  lab:
    kind: {workers: 1}
  given:
    - apply:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata: {name: app, labels: {app: app}}
            spec:
              containers:
                - name: main
                  image: $(images.tools)
                  command: [sleep, infinity]
                  resources:
                    limits: {cpu: 200m, memory: 64Mi}
                  volumeMounts: [{name: data, mountPath: /data}]
              volumes: [{name: data, emptyDir: {medium: Memory, sizeLimit: 8Mi}}]
          - apiVersion: v1
            kind: Pod
            metadata: {name: observer, labels: {app: observer}}
            spec:
              hostPID: true
              containers: &idle [{name: main, image: $(images.tools), command: [sleep, infinity]}]
    - wait: size(pods.filter(p, p.ready)) == 2
  healthy: pods.exists(p, p.name == "app" && p.ready)

  when:
    - cause: true
      sequence:
        - fillDisk: {pods: app=app, path: /data}
        - exec: {pods: app=app, run: head -c 4096 /dev/zero 2>&1 >/data/a, exitCode: 1, output: No space left}
        - release: fillDisk
        - exec: {pods: app=app, run: head -c 4000000 /dev/zero >/data/a}

        - fillDisk: {pods: app=app, path: /data, inodes: true}
        - exec: {pods: app=app, run: touch /data/b 2>&1, exitCode: 1, output: No space left}
        - exec: {pods: app=app, run: head -c 4096 /dev/zero >>/data/a}
        - release: fillDisk
        - exec: {pods: app=app, run: cd /data && touch $(seq 200)}

  variants:
    - name: memory
      when:
        - memoryPressure: {pods: app=app, percent: 50}
        - exec:
            pods: app=app
            run: &memoryInUse grep -hsE '^(anon|rss) ' /sys/fs/cgroup/memory.stat /sys/fs/cgroup/memory/memory.stat | head -n 1
            output: ' [34]\d{7}\n'
        - release: memoryPressure
        - exec: {pods: app=app, run: *memoryInUse, output: ' \d{1,7}\n'}

        - oomKill: {pods: app=app}
        - wait: >-
            pods.exists(p, p.name == "app" && p.containers[0].restarts == 1 &&
            has(p.object().status.containerStatuses[0].lastState.terminated) &&
            p.object().status.containerStatuses[0].lastState.terminated.reason == "OOMKilled")

    - name: cpu
      when:
        # The kernel counts the periods, of which two seconds have 20, in which the container ran out of CPU time.
        - cpuPressure: {pods: app=app, threads: 2}
        - exec:
            pods: app=app
            run: &throttledPeriods |
              count() { grep -hs nr_throttled /sys/fs/cgroup/cpu.stat /sys/fs/cgroup/cpu/cpu.stat | cut -d" " -f2; }
              before=$(count)
              sleep 2
              echo $(($(count) - before))
            output: '^([5-9]|\d\d+)\n'
        - release: cpuPressure
        - exec: {pods: app=app, run: *throttledPeriods, output: '^[0-4]\n'}

        - cpuPressure: {node: worker-1, threads: 3}
        - exec:
            pods: app=observer
            run: &busyThreads |
              for found in $(grep -las -e '-[-]threads' /proc/[0-9]*/cmdline); do
                grep -hs '^State:.R' "${found%cmdline}"task/*/status
              done | wc -l
            output: '^[2-9]\n'
        - release: cpuPressure
        - exec: {pods: app=observer, run: *busyThreads, output: '^0\n'}

    - name: containerd
      when:
        - exec: {pods: app=observer, run: 'grep -lsx containerd /proc/[0-9]*/comm | tee /tmp/before', output: comm}
        - freezeContainerd: {node: worker-1}
        - apply:
            objects: [{apiVersion: v1, kind: Pod, metadata: {name: during}, spec: {containers: *idle}}]
        - stays: {that: '!pods.exists(p, p.name == "during" && p.ready)', for: 6s}
        - release: freezeContainerd
        - wait: pods.exists(p, p.name == "during" && p.ready)

        - restartContainerd: {node: worker-1}
        - apply:
            objects: [{apiVersion: v1, kind: Pod, metadata: {name: after}, spec: {containers: *idle}}]
        - wait: size(pods.filter(p, p.ready && p.containers[0].restarts == 0)) == 4
        - exec: {pods: app=observer, run: 'grep -lsx containerd /proc/[0-9]*/comm | grep -vxFf /tmp/before', output: comm}
