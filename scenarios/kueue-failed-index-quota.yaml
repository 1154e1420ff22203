# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-failed-index-quota}
spec:
  summary: Kueue keeps quota for an index that has failed for good, and the next job waits for GPUs that nothing uses.
  story: |
    An Indexed Job of three one-GPU pods has `backoffLimitPerIndex: 0`. One pod succeeds,
    one fails and one keeps running. Kueue v0.19.0 gives back the quota of completed
    indexes only, so it keeps two GPUs reserved for one pod (Kueue issue 13482).
    v0.19.1 counts failed indexes too. The lab runs v0.19.0 unless told otherwise.
  sources: [https://github.com/kubernetes-sigs/kueue/issues/13482]
  tags: [quota, pending]
  messages: [insufficient unused quota]
  strictFindings: true
  lab:
    kind: {workers: 1, versions: {kueue: v0.19.0}}
  affects: {kueue: "< v0.19.1"}
  params: {exitCode: 1}
  thresholds: {settle: 15s}
  let:
    sweep: workloads.filter(w, w.owner == "sweep")
    nextRuns: pods.exists(p, p.job == "next" && p.working)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 3}}
  when:
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: sweep, labels: {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              completionMode: Indexed
              completions: 3
              parallelism: 3
              backoffLimitPerIndex: 0
              template:
                spec:
                  restartPolicy: Never
                  terminationGracePeriodSeconds: 1
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [bash, -c, "case $JOB_COMPLETION_INDEX in 0) exit 0 ;; 1) exit $(params.exitCode) ;; esac; exec sleep infinity"]
                      resources: {limits: {nvidia.com/gpu: 1}}
    - wait: jobs.exists(j, j.active == 1 && j.succeeded + j.failed == 2)
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: next, gpus: 2}}

  symptom:
    when: >-
      jobs.exists(j, j.name == "sweep" && j.active == 1 && j.succeeded + j.failed == 2) &&
      workloads.exists(w, w.owner == "next" && !w.admitted)
    for: 12s
  healthy: nextRuns
  findings:
    - {id: quota-leak, cause: failed-index, confidence: confirmed}
  then:
    - note: Kueue has given back the quota of one pod, and not of two
      wait: sweep.exists(w, w.object().status.reclaimablePods[0].count == 1)
  control:
    summary: The second pod succeeds too.
    params: {exitCode: 0}
