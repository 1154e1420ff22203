# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: jobset-restart-blocked}
spec:
  summary: A dead FUSE mount holds a pod of a JobSet's old attempt, and the restart stalls.
  story: |
    A worker freezes, the coordinator gives up, and the Job deletes the worker's pod.
    Its sidecar's mount is busy, so the plain unmount fails and the daemon dies mounted.
    JobSet deletes the old Job in the foreground, and makes the new one only when every
    old pod has gone (JobSet issue 576). A pod that had already ended when it was
    deleted blocks nothing: the API removes it at once, dead mount or not.
    Kueue runs without topology-aware scheduling.
  sources: [https://github.com/kubernetes-sigs/jobset/issues/576, https://github.com/kubernetes/kubernetes/issues/129550]
  tags: [restart, stuck-terminating, storage, kubelet]
  messages: [transport endpoint is not connected]
  standIns:
    - "the bucket: a folder, served through the kernel's real FUSE"
    - "the trainer: its workers really meet at barriers, and checkpoint, but compute nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {settle: 3s, overdue: 10s}
  let:
    training: pods.filter(p, p.working)
    resumed: size(training) == 2 && training.all(p, p.log.contains("resumed from the checkpoint"))

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/training-jobset.yaml", with: {gpus: 4, unmount: -u, timeout: 8s}}
    - wait: size(training) == 2
  when:
    - {cause: true, holdMountBusy: {pods: batch.kubernetes.io/job-completion-index=1}}
    - freeze: {pods: batch.kubernetes.io/job-completion-index=1, container: main}
    - wait: jobsets[0].restarts > 0

  symptom: {when: 'jobsets[0].restarts > 0 && pods.exists(p, p.deleting) && size(training) == 0', for: 12s, absentFor: 15s}
  healthy: jobsets[0].restarts == 1 && resumed
  findings:
    - {id: pod-stuck-terminating, cause: dead-fuse-mount, where: 'finding.details.?blockedJobSet == optional.of("train")'}
  allow:
    - &timeout {id: jobset-interrupted, cause: collective-timeout, reason: a worker does freeze}
    - {id: mount-dead, cause: dead-fuse-mount, reason: the mount can die before the API shows that its pod has ended}
    - {id: pod-logs-unavailable, reason: kubelet removes a deleted pod's containers}
  control:
    summary: The same restart, with the mount not busy.
    allow: [*timeout]
  recovered: {until: resumed, within: 150s}
  remedies:
    - use: unmount-dead-fuse
      outcome: cleared
      allow:
        - {id: pod-stuck-terminating, cause: teardown-backoff, reason: the pods go only at kubelet's next retry}
