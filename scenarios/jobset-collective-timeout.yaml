# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: jobset-collective-timeout}
spec:
  summary: One worker freezes, and the coordinator's barrier times out and restarts the JobSet.
  story: |
    Every node stays healthy, so the runbook's search ends at the coordinator's log.
    Kueue runs without topology-aware scheduling.
  sources: [https://github.com/google/skills/tree/71a750abb8901cee6238a4c720d4dd95a25e387b/skills/cloud/gke-ai-troubleshooting-jobset-interruption]
  tags: [restart, training]
  messages: [Watchdog caught collective operation timeout, RestartJobSetFailurePolicyAction]
  standIns:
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
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 16}}
    - apply: {file: "builtin:workloads/training-jobset.yaml", with: {gpus: 8, timeout: 10s}}
    - wait: size(training) == 2
  when:
    - {cause: true, freeze: {pods: batch.kubernetes.io/job-completion-index=1, container: main}}

  symptom: {when: "jobsets[0].restarts > 0 && nodes.all(n, n.ready)", for: 1s, absentFor: 20s}
  healthy: size(training) == 2
  findings:
    - id: jobset-interrupted
      cause: collective-timeout
      where: finding.evidence.contains("[Rank 0] Watchdog caught") && !("node" in finding.details)
  then:
    - note: the restart resumes from a checkpoint
      wait: size(training) == 2 && training.all(p, p.log.contains("resumed from the checkpoint"))
  control:
    summary: No worker freezes.
