# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: condor-cannot-execute}
spec:
  summary: A script's interpreter is missing on the execute node, and HTCondor holds the job.
  story: |
    The script runs on the access point, where its environment is installed. On the
    execute node the kernel cannot find the program on its first line, and answers
    "No such file or directory", although the script itself is plainly there.
  sources: [https://htcondor.readthedocs.io/en/25.0/codes-other-values/hold-reason-codes.html]
  tags: [held]
  messages: ["Failed to execute ... No such file or directory"]
  strictFindings: true
  lab:
    condor: {workers: 1}
  let:
    jobRan: condorJobs.exists(j, j.state == "COMPLETED")

  given:
    - exec: &install {node: worker-1, run: mkdir -p /opt/env/bin && ln -s /bin/bash /opt/env/bin/bash}
    - exec: {<<: *install, node: controller}
    - exec:
        node: controller
        run: |
          printf '#!/opt/env/bin/bash\ntrue\n' >/shared/train && chmod +x /shared/train
          cat >/shared/job <<'END'
          executable = /shared/train
          transfer_executable = false
          request_memory = 128
          request_disk = 1M
          leave_in_queue = true
          queue
          END
  when:
    - {cause: true, exec: {node: worker-1, run: rm -r /opt/env}}
    - exec: {node: controller, run: cd /shared && runuser -u user -- condor_submit job -batch-name train}

  symptom: {when: 'condorJobs.exists(j, j.state == "HELD")', for: 3s}
  healthy: jobRan
  findings:
    - {id: condor-job-held, cause: cannot-execute}
  control:
    summary: The execute node has the interpreter.
  recovered: jobRan
  remedies:
    - name: install-interpreter
      summary: Install the environment on the node, then release the job.
      risk: low
      steps:
        - exec: *install
        - exec: {node: controller, run: runuser -u user -- condor_release 1.0}
      outcome: cleared
