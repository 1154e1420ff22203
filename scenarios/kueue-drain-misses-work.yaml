# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-drain-misses-work}
spec:
  summary: Draining a ClusterQueue does not evict a running Job whose LocalQueue has been deleted or is on hold.
  story: |
    HoldAndDrain is meant to evict every Workload that a ClusterQueue has admitted. Kueue's
    Workload controller finds the ClusterQueue through the LocalQueue, and not through the
    Workload's admission. Once the LocalQueue has gone or is stopped it finds none, and the Job
    keeps its GPUs. Wedge's search found it, as a breach of evicted-work-releases-quota.
  sources: [https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/controller/core/workload_controller.go]
  tags: [queueing, maintenance]
  messages: [HoldAndDrain]
  standIns:
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    draining: objects("ClusterQueue").exists(q, q.spec.?stopPolicy.orValue("") == "HoldAndDrain")
    drained: workloads.exists(w, w.evictions == 1 && !w.holdsQuota) && size(pods) == 0

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: train, gpus: 8}}
    - wait: pods.exists(p, p.working)
  when:
    - {cause: true, delete: {object: localqueue/team-a}}
    - {pause: 2s, note: Kueue has forgotten the LocalQueue}
    - patch: {object: clusterqueue/$(arm.id), merge: {spec: {stopPolicy: HoldAndDrain}}}

  symptom:
    when: draining && workloads.exists(w, w.admitted && !w.evicted)
    for: 10s
    within: 20s
    expected: The Job train is evicted, and gives its quota back.
  healthy: drained
  control:
    summary: The LocalQueue stays.
  variants:
    - name: on-hold
      summary: The LocalQueue is only on hold.
      when:
        - {cause: true, patch: {object: localqueue/team-a, merge: {spec: {stopPolicy: Hold}}}}
        - {pause: 2s, note: Kueue has forgotten the LocalQueue}
        - patch: {object: clusterqueue/$(arm.id), merge: {spec: {stopPolicy: HoldAndDrain}}}
  recovered: {until: drained, within: 30s}
  remedies:
    - name: deactivate
      summary: A Workload that is deactivated is evicted, whatever its queues.
      risk: low
      steps: [patch: {object: job/train, workload: true, merge: {spec: {active: false}}}]
      outcome: cleared
