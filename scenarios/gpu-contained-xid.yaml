# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gpu-contained-xid}
spec:
  summary: A GPU recovers from XID 94, and the device plugin never offers it again.
  story: |
    XID 94 is a contained memory error: it harms one program, and is over once that
    has ended. NVIDIA's device plugin marks the GPU unhealthy all the same, and has no
    way back. Kueue still counts 8 GPUs, and admits a job for which the node offers 7.
    Since the GPU is well, a restart of the plugin is safe here, unlike in gpu-xid.
  sources: [https://github.com/NVIDIA/k8s-device-plugin/issues/1014]
  tags: [gpu, pending]
  messages: ["XidCriticalError: Xid=94", marking device as unhealthy, Insufficient nvidia.com/gpu]
  standIns:
    - "the error's end: the fault is released, where a real one ends with its program"
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {pending: 5s}
  let:
    node: nodes[0]
    trains: pods.exists(p, p.job == "big" && p.working)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - wait: size(node.gpus) == 8
  when:
    - cause: true
      sequence:
        - transientXID: {node: worker-1, gpu: 3, xid: 94}
        - wait: node.gpus[3].broken && node.gpus[3].xids == [94] && node.allocatableGPUs == 7
        - release: transientXID
        - wait: "!node.gpus[3].broken"
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: big, gpus: 8}}

  symptom:
    when: node.allocatableGPUs == 7 && node.gpus.all(g, !g.broken) && pods.exists(p, p.job == "big" && p.node == "")
    for: 3s
    within: 20s
  healthy: trains
  findings:
    - {id: gpu-unhealthy, cause: withdrawn}
    - {id: pod-unschedulable, cause: insufficient-resources}
  allow:
    - {id: gpu-unhealthy, cause: xid, reason: the GPU is in error until the XID clears}

  control:
    summary: No XID.
  recovered: trains
  remedies:
    - use: restart-device-plugin
      summary: The new plugin offers all 8 GPUs, and the job runs on them.
      target: {node: worker-1}
      outcome: cleared
