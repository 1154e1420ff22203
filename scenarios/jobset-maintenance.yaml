# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: jobset-maintenance}
spec:
  summary: A node goes into maintenance, and the JobSet on it restarts.
  story: |
    The provider labels and taints the node, then evicts its pods. The JobSet restarts
    on another node. The host has not failed, and must not be blamed.
    Kueue runs without topology-aware scheduling.
  sources: [https://github.com/google/skills/tree/71a750abb8901cee6238a4c720d4dd95a25e387b/skills/cloud/gke-ai-troubleshooting-jobset-interruption]
  tags: [restart, drain, eviction]
  messages: [active-node-maintenance, EvictionByEvictionAPI]
  standIns:
    - "the cloud provider: GKE's labels and taint, and evictions through the API"
    - "the bucket: a folder, served through the kernel's real FUSE"
    - "the trainer: its workers really meet at barriers, and checkpoint, but compute nothing"
  strictFindings: true
  lab:
    kind:
      workers: 2
      labels:
        worker-1: {cloud.google.com/gce-topology-host: host-a}
        worker-2: {cloud.google.com/gce-topology-host: host-b}
  thresholds: {settle: 3s, overdue: 20s, hostFailures: 1}
  let:
    training: pods.filter(p, p.working)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/training-jobset.yaml", with: {gpus: 4}}
    - wait: size(training) == 2
  when:
    - cause: true
      markNode:
        hosting: batch.kubernetes.io/job-completion-index=0
        set: {cloud.google.com/active-node-maintenance: ONGOING}
        taint: cloud.google.com/impending-node-termination
    - {cause: true, evictPods: {labels: cloud.google.com/active-node-maintenance=ONGOING}}

  symptom: {when: "jobsets[0].restarts > 0", for: 1s}
  healthy: size(training) == 2
  findings:
    - {id: jobset-interrupted, cause: maintenance, confidence: confirmed, where: '!("host" in finding.details)'}
  then:
    - note: the JobSet resumes from its checkpoint, on the other node
      wait: >-
        size(training) == 2 && training.all(p, p.log.contains("resumed from the checkpoint")
        && nodes.exists(n, n.name == p.node && !("cloud.google.com/active-node-maintenance" in n.labels)))
  control:
    summary: No maintenance.
