# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-restart-forgets-gpus}
spec:
  summary: After a restart, Kueue forgets the GPUs of a topology-aware job that states only limits, and admits another to its full node.
  story: |
    Kueue takes a container's limits for its missing requests, but Cache.AddClusterQueue
    does not when it lists the Workloads that are admitted already. Their use of each
    node is then read from the empty requests. Whether that happens depends on the order
    of the first events after a start. The second job takes quota and never runs, since
    it is pinned to a full node. Wedge's search found it in v0.19.2, as a breach of
    topology-placements-are-possible. In v0.17.8 and v0.19.0 the same mistake is a crash:
    see kueue-restart-crash.
  sources:
    - https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/cache/scheduler/cache.go
    - https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/workload/workload.go
  tags: [topology, upgrade, pending]
  messages: [Insufficient nvidia.com/gpu]
  standIns:
    - "the jobs: they are given GPUs, but compute nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {requests: false}
  let:
    second: workloads.filter(w, w.owner == "second")

  given:
    # The quota has room for two jobs, and the node for one.
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 16, topology: $(arm.id)}}
    - if: "!params.requests"
      apply:
        objects:
          - &job
            apiVersion: batch/v1
            kind: Job
            metadata: {name: first, labels: {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              template:
                spec: &pod
                  restartPolicy: Never
                  terminationGracePeriodSeconds: 1
                  containers:
                    - &trainer {name: main, image: $(images.tools), command: [sleep, infinity], resources: {limits: {nvidia.com/gpu: 8}}}
    - if: params.requests
      apply:
        objects:
          - <<: *job
            spec:
              template:
                spec:
                  <<: *pod
                  containers: [{<<: *trainer, resources: {limits: {nvidia.com/gpu: 8}, requests: {nvidia.com/gpu: 8}}}]
    - wait: pods.exists(p, p.ready)
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: second, gpus: 8}}
    - wait: {until: 'second.exists(w, w.waiting)', for: 2s}
  when:
    - note: each start is one chance
      repeat: {times: 3, steps: [restartController: kueue, pause: 3s]}

  symptom:
    when: second.exists(w, w.admitted) && pods.exists(p, p.job == "second" && p.phase == "Pending")
    for: 5s
    within: 10s
    absentFor: 10s
    expected: The Job second waits without quota until the node has room, as it did before the restart.
  healthy: pods.exists(p, p.job == "first" && p.ready) && second.exists(w, w.waiting)
  control:
    summary: The first job states its requests too, which is the way to keep the mistake away.
    params: {requests: true}
