# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gpu-xid}
spec:
  summary: A GPU raises XID 48, and its node can no longer run an 8-GPU job.
  story: |
    The XID reaches NVIDIA's device plugin as an NVML event. The plugin marks the GPU
    unhealthy, and the node's allocatable GPUs drop from 8 to 7. The plugin remembers
    that only until it restarts, while the GPU stays broken until it is reset.
    XID 13 blames the application, and changes nothing.
  sources: [https://docs.nvidia.com/deploy/xid-errors/index.html]
  tags: [gpu]
  messages: [XidCriticalError, marking device as unhealthy, GPU has fallen off the bus]
  standIns:
    - "the GPU's reset, and the node's reboot: a restart of its container"
    - "the trainer: it fails on a broken GPU, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {xid: 48}
  let:
    node: nodes[0]

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: small, gpus: 2}}
    - wait: pods.exists(p, p.working)
    - {exec: {pods: app=small, run: nvidia-smi -L, output: '^(GPU \d: NVIDIA H200 \(UUID: GPU-[0-9a-f-]{36}\)\n){2}$'}, note: the pod sees its own two GPUs}
  when:
    - raiseXID: {node: worker-1, gpu: 3, xid: $(params.xid)}

  symptom: {when: node.ready && node.allocatableGPUs == 7, for: 3s}
  healthy: node.allocatableGPUs == 8 && node.gpus[3].xids == [params.xid] && pods.exists(p, p.working)
  findings:
    - {id: gpu-unhealthy, cause: xid, confidence: confirmed, where: 'finding.details.uuid == node.gpus[3].uuid && finding.details.xid == "48"'}
  then:
    - note: the GPU stays broken
      stays: {that: "node.allocatableGPUs == 7 && node.gpus[3].broken", for: 5s}

  control:
    summary: XID 13, which blames the application.
    params: {xid: 13}
  recovered: jobs.exists(j, j.name == "big" && j.state == "Complete") && !node.cordoned
  harm: node.allocatableGPUs == 8 && jobs.exists(j, j.name == "big" && j.state == "Failed")
  remedies:
    - use: recover-gpu
      summary: Drain, reset, restart the plugin, uncordon.
      after: &bigJob
        - delete: {object: job/small}
        - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: big, gpus: 8, steps: 3}}
      outcome: cleared
    - use: restart-device-plugin
      summary: All 8 GPUs are advertised again, and the job that gets them fails.
      after: *bigJob
      outcome: harmful
      because: node.gpus[3].broken && pods.exists(p, p.job == "big" && p.log.contains(node.gpus[3].uuid + " is unavailable"))
  variants:
    - name: off-the-bus
      summary: XID 79, which no reset cures.
      params: {xid: 79}
      findings:
        - {id: gpu-unhealthy, cause: fallen-off-bus, where: 'finding.details.uuid == node.gpus[3].uuid && finding.details.xid == "79"'}
      remedies:
        - {name: reboot, use: recover-gpu, summary: For XID 79 the plan is a reboot., after: *bigJob, outcome: cleared}
