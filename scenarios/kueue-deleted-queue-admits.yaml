# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-deleted-queue-admits}
spec:
  summary: After a crash, Kueue admits new work to a ClusterQueue that is being deleted.
  story: |
    A ClusterQueue that is deleted stays until its admitted work has ended, and admits no more.
    A new Kueue takes every ClusterQueue into its cache as active, and marks this one as
    terminating only when it first reconciles it. Until it is the leader, it puts each
    reconcile off by the length of a lease, so its scheduler comes first.
    Wedge's search found it, as a breach of restart-changes-nothing.
  sources: [https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/controller/core/clusterqueue_controller.go]
  tags: [queueing, upgrade]
  messages: [clusterQueue is terminating]
  standIns:
    - "the trainers: they hold their GPUs, but compute nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    second: workloads.filter(w, w.owner == "second")

  given:
    - note: as in Kueue's own manifests
      configureKueue: {config: {leaderElection: {leaderElect: true}}}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 4}}
    - wait: pods.exists(p, p.working)
    - delete: {object: clusterqueue/$(arm.id)}
    - {pause: 2s, note: Kueue has seen the deletion}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: second, gpus: 4}}
    - wait: {until: 'second.exists(w, !w.holdsQuota)', for: 2s}
  when:
    - {cause: true, killController: kueue}

  symptom:
    when: second.exists(w, w.admitted)
    for: 3s
    within: 45s
    absentFor: 45s
    expected: The Job second is never admitted to a ClusterQueue that has been deleted.
  healthy: pods.exists(p, p.job == "first" && p.ready) && second.exists(w, !w.holdsQuota)
  control:
    summary: Kueue is not killed.
