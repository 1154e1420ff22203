# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gpu-lost-blocks-node}
spec:
  summary: One GPU falls off the bus, and kubelet rejects every pod that asks for one of the other seven.
  story: |
    After XID 79 the device plugin withdraws the lost GPU, and the node offers 7. But
    whenever kubelet asks which GPUs a pod should get, the plugin first reads the links
    between all 8, and fails on the lost one. The node looks free, so the scheduler
    keeps sending pods to it. Under a Deployment, thousands of Failed pods pile up.
  sources:
    - https://github.com/NVIDIA/k8s-device-plugin/issues/2038
    - https://github.com/NVIDIA/k8s-device-plugin/issues/231
  tags: [gpu, kubelet]
  messages: [UnexpectedAdmissionError, GetPreferredAllocation rpc failed, unable to get device link information, GPU is lost]
  standIns:
    - "the node's reboot: a restart of its container"
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    node: nodes[0]
    rejected: pods.filter(p, p.reason == "UnexpectedAdmissionError")

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - wait: size(node.gpus) == 8
  when:
    - {cause: true, dropGPU: {node: worker-1, gpu: 3}}
    - {cause: true, wait: node.allocatableGPUs == 7}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 1}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: second, gpus: 1}}

  symptom: {when: node.allocatableGPUs == 7 && size(rejected) >= 2, for: 3s, within: 20s}
  healthy: size(pods.filter(p, p.working)) == 2
  findings:
    - {id: gpu-unhealthy, cause: fallen-off-bus}
    - {id: gpu-admission-failed, cause: plugin-error, count: 2, where: finding.evidence.contains("unable to get device link information")}

  control:
    summary: All 8 GPUs answer.
  recovered: pods.exists(p, p.job == "next" && p.working) && !node.cordoned
  remedies:
    - name: reboot
      use: recover-gpu
      summary: Drain, reboot, uncordon.
      after:
        - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: next, gpus: 1}}
      outcome: cleared
