# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: condor-output-missing}
spec:
  summary: A job fails before it writes its output, and is held for a transfer error that hides the cause.
  story: |
    HTCondor fetches the files in transfer_output_files however the job has ended. If
    one is missing, it holds the job and blames the transfer. Here the real fault is
    a missing data set, and the hold's reason does not name it.
  sources: [https://github.com/radical-cybertools/radical.pilot/issues/1032, https://github.com/dmwm/WMCore/issues/6923]
  tags: [held, storage]
  messages: [Transfer output files failure at execution point, "STARTER at ... failed to send file(s)"]
  strictFindings: true
  lab:
    condor: {workers: 1}
  let:
    jobRan: condorJobs.exists(j, j.state == "COMPLETED")

  given:
    - exec:
        node: controller
        run: |
          echo samples >/shared/dataset
          cat >/shared/job <<'END'
          executable = /bin/cp
          arguments = /shared/dataset model
          transfer_executable = false
          should_transfer_files = YES
          transfer_output_files = model
          request_memory = 128
          request_disk = 1M
          leave_in_queue = true
          queue
          END
  when:
    - {cause: true, exec: {node: controller, run: mv /shared/dataset /shared/dataset.moved}}
    - exec: {node: controller, run: cd /shared && runuser -u user -- condor_submit job -batch-name train}

  symptom: {when: 'condorJobs.exists(j, j.state == "HELD")', for: 3s}
  healthy: jobRan
  findings:
    - {id: condor-job-held, cause: file-transfer}
  then:
    - note: the reason names the output
      exec: {node: controller, run: condor_q -allusers -autoformat HoldReason, output: model.*No such file}
  control:
    summary: The data set is in place.
    then: &fetched
      - {exec: {node: controller, run: cat /shared/model, output: samples}, note: the output has been fetched}
  recovered: jobRan
  remedies:
    - name: restore-input
      summary: Put the data set back, then release the job.
      risk: low
      steps:
        - exec: {node: controller, run: mv /shared/dataset.moved /shared/dataset && runuser -u user -- condor_release 1.0}
      outcome: cleared
      then: *fetched
