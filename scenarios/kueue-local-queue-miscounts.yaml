# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-local-queue-miscounts}
spec:
  summary: Under StrictFIFO, a LocalQueue's count of pending Workloads can stay one too low.
  story: |
    Kueue's scheduler takes a Workload out of its LocalQueue's list while it tries it,
    and under StrictFIFO it tries a blocked one about a hundred times a second. The
    LocalQueue's status is the length of that list, read a second after a Workload
    changes. If that reading falls within a try, the count stays short until the next
    change. Kueue issue 1937 was the same mistake in the ClusterQueue's count, and its
    fix left this one. Wedge's search found it in v0.19.2, as a breach of
    local-queue-counts-waiting-work. Twelve teams submit three times, since each
    submission is one chance, and more queues make each try longer.
  sources: [https://github.com/kubernetes-sigs/kueue/issues/1937, https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/cache/queue/manager.go]
  tags: [queueing, status]
  messages: [pendingWorkloads]
  standIns:
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {strategy: StrictFIFO}
  let:
    seemEmpty: objects("LocalQueue").filter(q, q.?status.?pendingWorkloads.orValue(0) == 0).map(q, q.metadata.name)
    uncounted: workloads.filter(w, w.waiting && w.age > duration("3s") && w.queue in seemEmpty)

  given:
    # One team's job uses all of the GPUs that the others could borrow.
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - patch: {object: clusterqueue/$(arm.id), merge: {spec: {cohortName: $(arm.id)}}}
    - apply:
        objects:
          - &cluster
            apiVersion: kueue.x-k8s.io/v1beta2
            kind: ClusterQueue
            metadata: {name: $(arm.id)-1}
            spec:
              namespaceSelector: {}
              cohortName: $(arm.id)
              queueingStrategy: $(params.strategy)
              resourceGroups:
                - coveredResources: [nvidia.com/gpu]
                  flavors: [{name: $(arm.id), resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}]
          - {<<: *cluster, metadata: {name: $(arm.id)-2}}
          - {<<: *cluster, metadata: {name: $(arm.id)-3}}
          - {<<: *cluster, metadata: {name: $(arm.id)-4}}
          - {<<: *cluster, metadata: {name: $(arm.id)-5}}
          - {<<: *cluster, metadata: {name: $(arm.id)-6}}
          - {<<: *cluster, metadata: {name: $(arm.id)-7}}
          - {<<: *cluster, metadata: {name: $(arm.id)-8}}
          - {<<: *cluster, metadata: {name: $(arm.id)-9}}
          - {<<: *cluster, metadata: {name: $(arm.id)-10}}
          - {<<: *cluster, metadata: {name: $(arm.id)-11}}
          - {<<: *cluster, metadata: {name: $(arm.id)-12}}
          - &local {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team-1}, spec: {clusterQueue: $(arm.id)-1}}
          - {<<: *local, metadata: {name: team-2}, spec: {clusterQueue: $(arm.id)-2}}
          - {<<: *local, metadata: {name: team-3}, spec: {clusterQueue: $(arm.id)-3}}
          - {<<: *local, metadata: {name: team-4}, spec: {clusterQueue: $(arm.id)-4}}
          - {<<: *local, metadata: {name: team-5}, spec: {clusterQueue: $(arm.id)-5}}
          - {<<: *local, metadata: {name: team-6}, spec: {clusterQueue: $(arm.id)-6}}
          - {<<: *local, metadata: {name: team-7}, spec: {clusterQueue: $(arm.id)-7}}
          - {<<: *local, metadata: {name: team-8}, spec: {clusterQueue: $(arm.id)-8}}
          - {<<: *local, metadata: {name: team-9}, spec: {clusterQueue: $(arm.id)-9}}
          - {<<: *local, metadata: {name: team-10}, spec: {clusterQueue: $(arm.id)-10}}
          - {<<: *local, metadata: {name: team-11}, spec: {clusterQueue: $(arm.id)-11}}
          - {<<: *local, metadata: {name: team-12}, spec: {clusterQueue: $(arm.id)-12}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 8}}
    - wait: pods.exists(p, p.working)
  when:
    - repeat:
        times: 3
        steps:
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-1, queue: team-1, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-2, queue: team-2, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-3, queue: team-3, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-4, queue: team-4, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-5, queue: team-5, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-6, queue: team-6, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-7, queue: team-7, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-8, queue: team-8, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-9, queue: team-9, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-10, queue: team-10, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-11, queue: team-11, gpus: 8}}
          - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: job-12, queue: team-12, gpus: 8}}
          - pause: 9s
          - delete: {kind: jobs, labels: "kueue.x-k8s.io/queue-name notin (team-a)"}
          - wait: size(workloads) == 1
          - pause: 2s

  symptom:
    when: size(uncounted) > 0
    for: 5s
    within: 6s
    absentFor: 5s
    expected: Each LocalQueue counts the Workload that waits in it.
  healthy: pods.exists(p, p.working)
  control:
    summary: The queues are BestEffortFIFO, under which a blocked Workload is set aside.
    params: {strategy: BestEffortFIFO}
