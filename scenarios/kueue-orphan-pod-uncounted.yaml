# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-orphan-pod-uncounted}
spec:
  summary: Kueue counts no GPUs for the pod of a Job that was deleted with --cascade=orphan, and pins another Job to its full node.
  story: |
    Kueue finishes the Workload of a Job that is deleted as an orphan, and so takes its
    pods off their nodes in its own books. It counts other pods on a node only if they
    were not placed by topology-aware scheduling (belongsToNonTASCache), so nothing counts
    the orphan for as long as it runs. The next Job takes quota and never starts. Wedge's
    search found it in v0.19.2, as a breach of topology-placements-are-possible. It needs the
    feature gate FinishOrphanedWorkloads, which is on by default from v0.18.
  sources:
    - https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/controller/tas/non_tas_usage_controller.go
    - https://github.com/kubernetes-sigs/kueue/pull/11596
  tags: [topology, pending]
  messages: [Insufficient nvidia.com/gpu]
  standIns:
    - "the jobs: they are given GPUs, but compute nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  affects: {kueue: "> v0.17.8, >= v0.18.0"} # the first bound is the release on which the other side is proved
  params: {propagation: Orphan}
  thresholds: {pending: 10s}
  let:
    nextRuns: pods.exists(p, p.job == "next" && p.working)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8, topology: $(arm.id)}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: old, gpus: 8}}
    - wait: pods.exists(p, p.job == "old" && p.working)
  when:
    - delete: {object: job/old, propagation: $(params.propagation)}
    - wait: '!workloads.exists(w, w.owner == "old" && w.holdsQuota)'
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: next, gpus: 8}}

  symptom:
    when: >-
      workloads.exists(w, w.owner == "next" && w.admitted) &&
      pods.exists(p, p.job == "next" && p.node == "") &&
      pods.exists(p, p.labels[?"app"].orValue("") == "old" && p.ready && !p.deleting)
    for: 8s
    within: 25s
    expected: The Job next waits without quota until the node has room, as it does behind any pod that Kueue does not manage.
  healthy: nextRuns || pods.exists(p, p.labels[?"app"].orValue("") == "old" && p.working) && workloads.exists(w, w.owner == "next" && w.waiting)
  findings:
    - {id: workload-not-started, cause: assigned-node-full, confidence: confirmed}
  allow:
    - {id: pod-unschedulable, subject: pod/*/next-*, reason: the pinned pod does find no node}
  control:
    summary: The Job is deleted together with its pod.
    params: {propagation: Background}
  recovered: {until: nextRuns, within: 40s}
  remedies:
    - name: delete-the-orphan
      summary: End the pod that was left behind.
      risk: high
      steps:
        - delete: {pods: app=old}
      outcome: cleared
