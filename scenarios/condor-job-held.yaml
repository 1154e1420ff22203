# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: condor-job-held}
spec:
  summary: A job goes over a limit, and HTCondor holds it until someone notices.
  story: |
    A job that runs for longer than it is allowed, or takes more memory than it asked
    for, is stopped and put on hold. It neither fails nor leaves the queue, so whatever
    waits for it waits for ever. Only its HoldReason says which limit it was.
  sources:
    - https://htcondor.readthedocs.io/en/25.0/codes-other-values/hold-reason-codes.html
    - https://github.com/htcondor/htcondor/blob/v23.9.6/docs/admin-manual/introduction-to-configuration.rst
  tags: [held, memory]
  messages: [The job exceeded allowed job duration, memory usage exceeded request_memory]
  strictFindings: true
  lab:
    condor:
      workers: 1
      config: |
        use POLICY : HOLD_IF_MEMORY_EXCEEDED
        # Look at the limits every few seconds, and not every few minutes.
        PERIODIC_EXPR_INTERVAL = 2
        POLLING_INTERVAL = 2
        STARTER_INITIAL_UPDATE_INTERVAL = 2
        STARTER_UPDATE_INTERVAL = 2
  params: {seconds: 4, megabytes: 1}
  let:
    runs: condorJobs.exists(j, j.state == "RUNNING" && j.starts > 0)

  given:
    # dd keeps its buffer for as long as nothing reads from it.
    - exec:
        node: controller
        run: |
          cat >/shared/train <<'END'
          #!/bin/sh
          dd if=/dev/zero bs=$(params.megabytes)M count=1 | sleep 3600
          END
          cat >/shared/job <<'END'
          executable = /shared/train
          transfer_executable = false
          request_memory = 128
          request_disk = 1M
          allowed_job_duration = $(params.seconds)
          queue
          END
          chmod +x /shared/train
  when:
    - exec: {node: controller, run: cd /shared && runuser -u user -- condor_submit job -batch-name train}

  symptom: {when: 'condorJobs.exists(j, j.state == "HELD")', for: 3s}
  healthy: runs
  findings:
    - {id: condor-job-held, cause: policy, where: finding.evidence.contains("allowed job duration")}
  control:
    summary: The job stays within both limits.
    params: {seconds: 3600}
  recovered: runs
  remedies:
    - name: raise-limit
      summary: Allow the job more time, then release it.
      risk: low
      steps:
        - exec: {node: controller, run: runuser -u user -- condor_qedit 1.0 AllowedJobDuration 3600 && runuser -u user -- condor_release 1.0}
      outcome: cleared
  variants:
    - name: memory
      summary: The job takes 200 MB, having asked for 128.
      params: {seconds: 3600, megabytes: 200}
      findings:
        - {id: condor-job-held, cause: out-of-memory}
