# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: jobset-failed-leader}
spec:
  summary: With exclusive placement, a failed leader pod keeps every new follower out, and the JobSet never restarts.
  story: |
    JobSet's webhook admits a follower only if it finds exactly one leader, which is the
    pod of index 0. A Job that may retry keeps its failed leader beside the new one, so
    v0.12.0 finds two, and refuses each follower from then on. The Job neither runs nor
    fails, so the JobSet's failure policy never acts (JobSet pull request 1276).
  sources: [https://github.com/kubernetes-sigs/jobset/pull/1276]
  tags: [restart, pending, webhook]
  messages:
    - admission webhook "vpod.kb.io" denied the request
    - follower pod node selector not set
    - follower pod node selector for topology domain not found
    - expected 1 leader pod ... but got 2
  standIns:
    - "the trainer: a loop that prints a line, and exits 1 when it is told to"
  strictFindings: true
  lab:
    kind:
      workers: 1
      labels: {worker-1: {rack: $(arm.id)}}
  affects: {jobset: "< v0.13.0"}
  thresholds: {pending: 10s}
  let:
    running: pods.filter(p, p.working)
    failed: pods.filter(p, p.phase == "Failed")

  given:
    - apply:
        objects:
          - apiVersion: jobset.x-k8s.io/v1alpha2
            kind: JobSet
            metadata:
              name: train
              annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}
            spec:
              failurePolicy: {maxRestarts: 3}
              replicatedJobs:
                - name: workers
                  template:
                    spec:
                      completions: 2
                      parallelism: 2
                      backoffLimit: 5
                      template:
                        spec:
                          restartPolicy: Never
                          terminationGracePeriodSeconds: 1
                          containers:
                            - name: main
                              image: $(images.tools)
                              command: [bash, -c, "until [ -e /tmp/die ]; do echo step; sleep 0.5; done; sleep 0.5; exit 1"]
    - wait: size(running) == 2
  when:
    - {cause: true, exec: {pods: batch.kubernetes.io/job-completion-index=0, run: touch /tmp/die}}
    - {cause: true, note: the leader has failed and been replaced, wait: size(failed) == 1 && size(running) == 2}
    - exec: {pods: batch.kubernetes.io/job-completion-index=1, run: touch /tmp/die}

  symptom:
    when: running.exists(p, p.index == 0) && !pods.exists(p, p.index == 1 && !p.ended) && jobsets.exists(j, j.restarts == 0)
    for: 26s # after a second failure, any Job waits 20 s before it makes a pod
    within: 40s
    absentFor: 26s
  healthy: size(running) == 2 && failed.exists(p, p.index == 1)
  findings:
    - id: webhook-blocks-pods
      cause: denied
      subject: job/*/train-workers-0
      # The finding takes three refusals, and the first comes after those 20 s. Meanwhile the API rejects
      # the Job's status, which can push the Job controller's retries to their limit of a minute apart.
      within: 150s
  control:
    summary: Only the follower fails.
  recovered: {until: size(running) == 2, within: 60s}
  remedies:
    - name: delete-failed-leader
      risk: low
      steps: [delete: {pods: batch.kubernetes.io/job-completion-index=0, fields: status.phase=Failed}]
      outcome: cleared
