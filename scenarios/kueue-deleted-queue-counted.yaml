# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-deleted-queue-counted}
spec:
  summary: A ClusterQueue goes on counting a pending Workload that was deleted after its LocalQueue.
  story: |
    Kueue takes a deleted LocalQueue's Workloads out of the ClusterQueue in memory, but
    does not write the ClusterQueue's status. Later changes to those Workloads do not
    write it either, because Kueue finds a pending Workload's ClusterQueue through its
    LocalQueue. The count stays wrong until something else touches the ClusterQueue.
    Wedge's search found it, as a breach of cluster-queue-status-adds-up.
  sources:
    - https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/controller/core/localqueue_controller.go
    - https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/controller/core/clusterqueue_controller.go
  tags: [queueing, status]
  messages: [pendingWorkloads]
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {queueFirst: true}
  let:
    counted: objects("ClusterQueue").map(q, q.?status.?pendingWorkloads.orValue(0)).sum()

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 4}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: too-large, gpus: 8}}
    - wait: {until: counted == 1, for: 3s}
  when:
    - {if: params.queueFirst, delete: {object: localqueue/team-a}}
    - delete: {object: job/too-large}
    - wait: size(workloads) == 0
    - {if: "!params.queueFirst", delete: {object: localqueue/team-a}}

  symptom: {when: size(workloads) == 0 && counted > 0, for: 10s, within: 20s}
  healthy: size(objects("ClusterQueue")) == 1 && counted == 0
  control:
    summary: The Job is deleted before its LocalQueue.
    params: {queueFirst: false}
  recovered: {until: counted == 0, within: 20s}
  remedies:
    - name: touch-the-queue
      summary: Any edit of the ClusterQueue has Kueue count again.
      risk: low
      steps: [patch: {object: clusterqueue/$(arm.id), merge: {metadata: {annotations: {example.com/counted: again}}}}]
      outcome: cleared
