# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-head-blocks-queue}
spec:
  summary: With the FlavorFungibility gate off, a Job that does not fit blocks a BestEffortFIFO queue.
  story: |
    Kueue puts a Workload straight back at the head of its queue while it has flavors left to try.
    Only with the FlavorFungibility gate on does it record that it has tried the last one. With the
    gate off, it tries the same Workload for ever, and never reaches a smaller one that would fit.
    Wedge's search found it, as a breach of no-wake-up-is-lost.
  sources: [https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/scheduler/flavorassigner/flavorassigner.go]
  tags: [queueing, quota]
  standIns:
    - "the trainers: they hold their GPUs, but compute nothing"
  strictFindings: true
  lab:
    kind: {workers: 1, exclusive: true}
  let:
    smallWaits: workloads.exists(w, w.owner == "small" && !w.holdsQuota)

  given:
    - {cause: true, configureKueue: {featureGates: {FlavorFungibility: false}}}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 4}}
    - wait: pods.exists(p, p.working)
  when:
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: large, gpus: 8}}
    # A queue orders its Workloads by the second in which they were made.
    - wait: {until: 'workloads.exists(w, w.owner == "large")', for: 2s}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: small, gpus: 4}}

  symptom:
    when: smallWaits
    for: 20s
    within: 30s
    expected: The Job small is admitted to the four GPUs that are free, while the Job large waits.
  healthy: pods.exists(p, p.job == "small" && p.ready)
  control:
    summary: The gate is on, as it is by default.
