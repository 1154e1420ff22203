# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-deleted-queue-admits}
spec:
  summary: After a restart, Kueue admits new work to a ClusterQueue that is being deleted.
  story: |
    A ClusterQueue that is deleted stays until its admitted work has ended, and admits no more.
    A new Kueue takes every ClusterQueue into its cache as active, and marks this one as
    terminating only when it first reconciles it. The scheduler may come first.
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
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - note: other queues, which a new Kueue may reconcile first
      apply:
        objects:
          - &idle
            apiVersion: kueue.x-k8s.io/v1beta2
            kind: ClusterQueue
            metadata: {name: idle-1-$(arm.id)}
            spec:
              resourceGroups:
                - coveredResources: [nvidia.com/gpu]
                  flavors: [{name: $(arm.id), resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}]
          - {<<: *idle, metadata: {name: idle-2-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-3-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-4-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-5-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-6-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-7-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-8-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-9-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-10-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-11-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-12-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-13-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-14-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-15-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-16-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-17-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-18-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-19-$(arm.id)}}
          - {<<: *idle, metadata: {name: idle-20-$(arm.id)}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 4}}
    - wait: pods.exists(p, p.working)
    - delete: {object: clusterqueue/$(arm.id)}
    - {pause: 2s, note: Kueue has seen the deletion}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: second, gpus: 4}}
    - wait: {until: 'second.exists(w, !w.holdsQuota)', for: 2s}
  when:
    - cause: true
      note: each start is one chance
      repeat: {times: 3, steps: [restartController: kueue, pause: 3s]}

  symptom:
    when: second.exists(w, w.admitted)
    for: 3s
    within: 10s
    absentFor: 10s
    expected: The Job second is never admitted to a ClusterQueue that has been deleted.
  healthy: pods.exists(p, p.job == "first" && p.ready) && second.exists(w, !w.holdsQuota)
  control:
    summary: Kueue is not restarted.
