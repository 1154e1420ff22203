# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gpu-shared-xid}
spec:
  summary: A time-sliced GPU breaks, and the device plugin goes on offering three of its four shares.
  story: |
    With time slicing, NVIDIA's device plugin offers each GPU several times. Its health
    check remembers only one share of each GPU, so a fatal XID withdraws only that one.
    Pods are given the others, and fail as they start. Pull request 1930 fixes this,
    and is not in v0.20.2. The arm runs a second plugin, for `nvidia.com/gpu.shared`.
  sources:
    - https://github.com/NVIDIA/k8s-device-plugin/issues/1929
    - https://github.com/NVIDIA/k8s-device-plugin/pull/1992
  tags: [gpu]
  messages: [XidCriticalError, marking device as unhealthy]
  standIns:
    - "the GPU's reset"
    - "the trainer: it fails on a broken GPU, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1, gpus: {perNode: 1}}
  let:
    node: nodes[0]
    shares: node.object().status.allocatable[?"nvidia.com/gpu.shared"].orValue("0")
    trains: pods.exists(p, p.name == "train" && p.working)

  given:
    - apply:
        objects:
          - apiVersion: v1
            kind: ConfigMap
            metadata: {name: time-slicing}
            data:
              config.yaml: |
                version: v1
                sharing:
                  timeSlicing: {renameByDefault: true, resources: [{name: nvidia.com/gpu, replicas: 4}]}
          - apiVersion: v1
            kind: Pod
            metadata: {name: plugin}
            spec:
              terminationGracePeriodSeconds: 2
              containers:
                - name: plugin
                  image: $(images.devicePlugin)
                  command: [nvidia-device-plugin, --device-discovery-strategy=nvml, --config-file=/config/config.yaml]
                  env: [{name: LD_LIBRARY_PATH, value: /opt/wedge/lib}]
                  volumeMounts:
                    - {name: config, mountPath: /config}
                    - {name: sockets, mountPath: /var/lib/kubelet/device-plugins}
                    - {name: library, mountPath: /opt/wedge/lib, readOnly: true}
                    - {name: gpus, mountPath: /var/lib/fakegpu, readOnly: true}
              volumes:
                - {name: config, configMap: {name: time-slicing}}
                - {name: sockets, hostPath: {path: /var/lib/kubelet/device-plugins}}
                - {name: library, hostPath: {path: /opt/wedge/lib}}
                - &gpus {name: gpus, hostPath: {path: /var/lib/fakegpu}}
    # The plugin listens for XIDs only a moment after it has registered.
    - wait: {until: 'shares == "4" && size(node.gpus) == 1 && pods.exists(p, p.log.contains("Registered device plugin"))', for: 1s}
  when:
    - {cause: true, eccError: {node: worker-1}}
    - {cause: true, wait: shares != "4"}
    - &submit
      apply:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata: {name: train}
            spec:
              restartPolicy: Never
              terminationGracePeriodSeconds: 2
              containers:
                - name: main
                  image: $(images.tools)
                  command: [wedge-agent, train]
                  resources:
                    limits: {nvidia.com/gpu.shared: 1}
                  volumeMounts: [{name: gpus, mountPath: /var/lib/fakegpu}]
              volumes: [*gpus]
    # How long kubelet takes to start the pod says nothing about the GPU.
    - wait: pods.exists(p, p.name == "train" && p.phase != "Pending")

  symptom:
    when: node.gpus.exists(g, g.broken) && shares == "3" && pods.exists(p, p.name == "train" && p.phase == "Failed")
    for: 3s
    within: 20s
  healthy: trains
  findings:
    - {id: gpu-unhealthy, cause: xid}
  then:
    - note: the pod was given the broken GPU
      wait: pods.exists(p, p.log.contains(node.gpus[0].uuid + " is unavailable"))

  control:
    summary: The shared GPU is well.
  recovered: trains
  remedies:
    - name: reset-gpu
      summary: The shares that are still on offer work again.
      risk: medium
      steps: [resetGPU: {node: worker-1}]
      after: [delete: {object: pod/train}, *submit]
      outcome: cleared
