# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gpu-lost-stops-plugin}
spec:
  summary: One GPU is off the bus when kubelet restarts, and the node then offers none of the other seven.
  story: |
    The device plugin lists the GPUs again whenever kubelet restarts. That list ends at the
    first GPU for which NVML gives no handle, and the plugin exits. It does so at each start,
    for as long as the GPU is lost. Wedge's search found it, as a breach of
    advertised-capacity-is-healthy.
  sources: [https://github.com/NVIDIA/k8s-device-plugin/issues/338]
  tags: [gpu, kubelet, upgrade]
  messages: [error building GPU device map, error getting device handle for index, error starting plugins]
  standIns:
    - "the node's reboot: a restart of its container"
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    node: nodes[0]

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: small, gpus: 1}}
    - wait: size(node.gpus) == 8 && pods.exists(p, p.working)
  when:
    - {cause: true, dropGPU: {node: worker-1, gpu: 3}}
    - {cause: true, wait: node.allocatableGPUs == 7}
    - restartKubelet: {node: worker-1}

  # Any restart of kubelet takes the GPUs away for a few seconds.
  symptom: {when: node.ready && node.allocatableGPUs == 0, for: 15s, within: 20s}
  healthy: node.allocatableGPUs == 8 && pods.exists(p, p.working)
  findings:
    - {id: gpu-unhealthy, cause: fallen-off-bus}
  control:
    summary: Kubelet restarts while all 8 GPUs answer.
  recovered: {until: node.allocatableGPUs == 8 && !node.cordoned, within: 2m}
  remedies:
    - {name: reboot, use: recover-gpu, summary: "Drain, reboot, uncordon.", outcome: cleared}
