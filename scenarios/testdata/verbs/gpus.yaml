# Shows the effect of each fault of a GPU or of NVML, and its undoing.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gpu-verbs}
spec:
  summary: Each fault of a GPU has its effect, and ends when it is released.
  lab:
    kind: {workers: 1}
  let:
    node: nodes[0]
  given:
    - apply:
        objects:
          # It sees every GPU and uses none, so that one can be reset.
          - apiVersion: v1
            kind: Pod
            metadata: {name: shell, labels: {app: shell}}
            spec:
              containers:
                - name: main
                  image: $(images.tools)
                  command: [sleep, infinity]
                  env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]
                  volumeMounts: [{name: gpus, mountPath: /var/lib/fakegpu}]
              volumes: [{name: gpus, hostPath: {path: /var/lib/fakegpu}}]
    - wait: pods.exists(p, p.ready) && size(node.gpus) == 8
  healthy: pods.exists(p, p.ready) && node.gpus.all(g, !g.broken && g.error == "")
  allow: [{id: gpu-unhealthy, reason: the steps break GPUs}]

  when:
    - cause: true
      sequence:
        - transientXID: {node: worker-1, gpu: 1, xid: 119}
        - wait: node.gpus[1].broken && node.gpus[1].xids == [119] && node.allocatableGPUs == 7
        - exec: {pods: app=shell, run: wedge-agent train --steps 1 2>&1, exitCode: 1, output: unavailable until a reset}
        - release: transientXID
        - wait: "!node.gpus[1].broken"
        - &trains {exec: {pods: app=shell, run: timeout 4 wedge-agent train --steps 1 --step-time 100ms}}

        - requireGPUReset: {node: worker-1, gpu: 2}
        - wait: {until: "node.gpus[2].broken && node.gpus[2].xids == [95]", for: 1s}
        - resetGPU: {node: worker-1, gpu: 2}
        - wait: "!node.gpus[2].broken"

        # The step takes five seconds at this speed.
        - slowGPU: {node: worker-1, gpu: 3, percent: 2}
        - exec: {pods: app=shell, run: timeout 4 wedge-agent train --steps 1 --step-time 100ms, exitCode: 124}
        - release: slowGPU
        - *trains

  variants:
    - name: nvml
      when:
        - hangNVML: {node: worker-1}
        - exec: {pods: app=shell, run: timeout 3 nvidia-smi -L, exitCode: 124}
        - wait: node.gpus[0].error.contains("does not answer")
        - release: hangNVML
        - &answers {exec: {pods: app=shell, run: nvidia-smi -L, output: "GPU 7"}}
        - wait: node.gpus[0].error == "" && node.allocatableGPUs == 8

        - failNVML: {node: worker-1, error: LIB_RM_VERSION_MISMATCH}
        - exec: {pods: app=shell, run: nvidia-smi -L 2>&1, exitCode: 1, output: '(?i)version.mismatch'}
        - release: failNVML
        - *answers

        - failNVML: {node: worker-1, error: UNKNOWN}
        - {wait: 'node.gpus[0].error != "" && node.allocatableGPUs == 0', note: the device plugin gives up on every GPU}
        - release: failNVML
        - *answers
