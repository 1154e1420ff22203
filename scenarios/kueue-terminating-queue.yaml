# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-terminating-queue}
spec:
  summary: A ClusterQueue that is being deleted goes on counting jobs that have gone.
  story: |
    A finalizer keeps a deleted ClusterQueue for as long as a job runs in it. Kueue
    v0.19.0 writes no status in that time, so the queue still calls itself active, and
    whoever asks why it will not go is shown the wrong jobs (Kueue issue 13676).
  sources: [https://github.com/kubernetes-sigs/kueue/issues/13676]
  tags: [queueing, status, stuck-terminating]
  messages: [kueue.x-k8s.io/resource-in-use, pendingWorkloads]
  strictFindings: true
  lab:
    kind: {kwok: {}, versions: {kueue: v0.19.0}}
  affects: {kueue: "< v0.18.5 || v0.19.0"} # fixed in v0.18.5 and v0.19.1
  let:
    queues: objects("ClusterQueue").filter(q, objects("LocalQueue").exists(l, l.spec.clusterQueue == q.metadata.name))
    counted: queues.map(q, int(q.?status.?pendingWorkloads.orValue(0))).sum()

  given:
    - addNode: {name: $(arm.id)-1}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 8}}
    - wait: pods.exists(p, p.ready)
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: second, gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: third, gpus: 8}}
    - wait: counted == 2
  when:
    - {cause: true, delete: {object: clusterqueue/$(arm.id)}}
    - {cause: true, wait: 'queues.exists(q, has(q.metadata.deletionTimestamp))'}
    - delete: {object: job/second}
    - delete: {object: job/third}

  symptom: {when: 'counted == 2 && !workloads.exists(w, w.waiting)', for: 6s, within: 20s}
  healthy: pods.exists(p, p.ready) && size(queues) == 1 && counted == 0
  then:
    - note: the queue still says that it is active
      wait: queues.exists(q, q.status.conditions.exists(c, c.type == "Active" && c.status == "True"))
  control:
    summary: The ClusterQueue is not deleted.
