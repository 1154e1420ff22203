# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-drain-wakes-nobody}
spec:
  summary: The quota that draining a LocalQueue frees is not offered to work that waits in another.
  story: |
    When a Workload gives up its quota, Kueue tries the waiting Workloads of its ClusterQueue again.
    It finds that ClusterQueue through the Workload's LocalQueue, but forgets a LocalQueue as soon
    as it is stopped. The other team's Job then waits beside idle GPUs, until something else wakes it.
    Wedge's search found it, as a breach of no-wake-up-is-lost.
  sources: [https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/cache/queue/manager.go]
  tags: [queueing, quota]
  messages: [insufficient unused quota]
  standIns:
    - "the trainers: they hold their GPUs, but compute nothing"
  strictFindings: true
  lab:
    # Any change to the nodes of another arm's topology has Kueue try every queue again, which would hide the bug.
    kind: {workers: 1, exclusive: true}
  params: {drained: true}
  let:
    secondWaits: workloads.exists(w, w.owner == "second" && !w.holdsQuota)
    secondRuns: pods.exists(p, p.job == "second" && p.ready)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply:
        objects:
          - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team-b}, spec: {clusterQueue: $(arm.id)}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 8}}
    - wait: pods.exists(p, p.working)
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: second, gpus: 8, queue: team-b}}
    - wait: {until: secondWaits, for: 3s}
  when:
    - {if: params.drained, patch: {object: localqueue/team-a, merge: {spec: {stopPolicy: HoldAndDrain}}}}
    - {if: "!params.drained", patch: {object: job/first, workload: true, merge: {spec: {active: false}}}}

  symptom:
    when: secondWaits && !workloads.exists(w, w.holdsQuota)
    for: 15s
    within: 30s
    expected: The Job second is admitted once the Job first has given up its quota.
  healthy: secondRuns
  control:
    summary: The first Job is evicted by deactivating its Workload, and its queue is not stopped.
    params: {drained: false}
  recovered: {until: secondRuns, within: 20s}
  remedies:
    - name: hold-and-release
      summary: Any edit of the ClusterQueue has Kueue try again. Holding it for a moment evicts nothing.
      risk: low
      steps:
        - patch: {object: clusterqueue/$(arm.id), merge: {spec: {stopPolicy: Hold}}}
        - patch: {object: clusterqueue/$(arm.id), merge: {spec: {stopPolicy: None}}}
      outcome: cleared
