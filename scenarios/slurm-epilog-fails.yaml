# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-epilog-fails}
spec:
  summary: A job leaves a file that the Epilog cannot clear away, and Slurm drains the node.
  story: |
    Slurm takes any failure of the Epilog for a fault of the node. The job itself has
    completed, so its owner sees nothing, and can drain one node after another.
  sources: [https://slurm.schedmd.com/prolog_epilog.html, https://github.com/Azure/azurehpc/pull/741]
  tags: [drain]
  messages: [Epilog error, "epilog error on ..., draining the node"]
  strictFindings: true
  lab:
    slurm: {workers: 1, config: Epilog=/etc/slurm/epilog}
  params: {remove: rmdir, work: touch core}
  let:
    node: slurmNodes[0]
    jobRan: slurmJobs.exists(j, j.state == "COMPLETED")

  given:
    - exec:
        node: worker-1
        run: |
          cat >/etc/slurm/epilog <<'END'
          #!/bin/sh
          $(params.remove) "/scratch/job-$SLURM_JOB_ID"
          END
          chmod +x /etc/slurm/epilog && mkdir /scratch
  when:
    - exec:
        node: controller
        run: sbatch -J train -o /dev/null --wrap 'mkdir /scratch/job-$SLURM_JOB_ID && cd /scratch/job-$SLURM_JOB_ID && $(params.work)'

  symptom: {when: node.outOfService && node.reason == "Epilog error" && jobRan, for: 3s}
  healthy: jobRan && node.state == ["IDLE"]
  findings:
    - {id: slurm-node-drained, cause: epilog-error, subject: node/worker-1}
  control:
    summary: The job leaves its folder empty.
    params: {work: ls}
  preventions:
    - name: remove-everything
      summary: An Epilog that removes whatever the job has left.
      params: {remove: rm -rf}
      then:
        - {exec: {node: worker-1, run: ls /scratch, output: ^$}, note: the job's folder is gone}
