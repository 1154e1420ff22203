# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gpu-fault-forgotten}
spec:
  summary: Kubelet restarts, and a broken GPU is offered again.
  story: |
    The device plugin withdraws a GPU when NVML sends it an XID, and keeps that only in
    memory. When kubelet's socket is made anew, the plugin lists the GPUs afresh and takes
    each for healthy, although its own pod has not restarted. An upgrade of kubelet can
    therefore put a broken GPU back in service. Wedge's search found it, as a breach of
    advertised-capacity-is-healthy.
  sources: [https://github.com/NVIDIA/k8s-device-plugin/issues/111]
  tags: [gpu, kubelet, upgrade]
  messages: [XidCriticalError, "kubelet.sock created, restarting"]
  standIns: ["the GPU's reset: a change to the fake's files"]
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    node: nodes[0]

  given:
    - raiseXID: {node: worker-1, gpu: 3, xid: 48}
    - wait: node.allocatableGPUs == 7
  when:
    - {cause: true, restartKubelet: {node: worker-1}}

  symptom: {when: 'node.allocatableGPUs == 8 && node.gpus.exists(g, g.broken)', for: 5s, within: 30s}
  healthy: node.allocatableGPUs == 7
  findings:
    - {id: gpu-unhealthy, cause: xid, confidence: confirmed}
  control:
    summary: Kubelet keeps running.
    allow: [{id: gpu-unhealthy, cause: xid, reason: the GPU is broken in every arm}]
  recovered: node.allocatableGPUs == 8 && size(node.gpus) == 8 && !node.gpus.exists(g, g.broken) && !node.cordoned
  remedies:
    - {use: recover-gpu, summary: "Drain, reset, restart the plugin, uncordon.", outcome: cleared}
