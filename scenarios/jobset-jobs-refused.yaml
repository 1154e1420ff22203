# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: jobset-jobs-refused}
spec:
  summary: The API server refuses a JobSet's Jobs, and the JobSet shows no status at all.
  story: |
    The JobSet itself is accepted. When its controller cannot create a Job, it gives up
    before it writes a status, so only an event says why (JobSet issues 447 and 1024).
    Here a ResourceQuota limits the number of Jobs, and a finished Job still counts.
    An invalid template or a policy's webhook has the same effect.
  sources: [https://github.com/kubernetes-sigs/jobset/issues/447, https://github.com/kubernetes-sigs/jobset/issues/1024]
  tags: [pending, quota]
  messages: [JobCreationFailed, job ... creation failed with error, exceeded quota]
  standIns:
    - "the trainer: a loop that prints a line"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {jobs: 1}
  thresholds: {pending: 6s}
  let:
    training: pods.exists(p, p.job == "train-workers-0" && p.working)

  given:
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: yesterday}
            spec:
              template:
                spec:
                  restartPolicy: Never
                  containers: [{name: main, image: $(images.tools), command: ["true"]}]
    - wait: jobs.exists(j, j.state == "Complete")
    - apply:
        objects:
          - {apiVersion: v1, kind: ResourceQuota, metadata: {name: jobs}, spec: {hard: {count/jobs.batch: $(params.jobs)}}}
    - wait: objects("ResourceQuota").exists(q, q.?status.?used[?"count/jobs.batch"].orValue("") == "1")
  when:
    - apply:
        objects:
          - apiVersion: jobset.x-k8s.io/v1alpha2
            kind: JobSet
            metadata: {name: train}
            spec:
              replicatedJobs:
                - name: workers
                  template:
                    spec:
                      template:
                        spec:
                          restartPolicy: Never
                          terminationGracePeriodSeconds: 1
                          containers:
                            - {name: main, image: $(images.tools), command: [bash, -c, "while true; do echo step; sleep 0.5; done"]}

  symptom: {when: 'size(jobsets) == 1 && !jobs.exists(j, j.name == "train-workers-0")', for: 5s, within: 20s}
  healthy: training
  findings:
    - {id: jobset-not-started, cause: job-refused, confidence: confirmed}
  then:
    - wait: events.exists(e, e.reason == "JobCreationFailed" && e.message.contains("exceeded quota"))
  control:
    summary: The quota has room for a second Job.
    params: {jobs: 2}
  recovered: {until: training, within: 60s}
  remedies:
    - name: delete-finished-job
      summary: The controller's next try then succeeds. It waits twice as long before each.
      risk: low
      steps: [delete: {object: job/yesterday}]
      outcome: cleared
