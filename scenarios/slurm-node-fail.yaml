# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-node-fail}
spec:
  summary: Slurmd dies under a running job, and Slurm gives up both the node and the job.
  story: |
    The job's processes belong to slurmstepd, and run on. But after SlurmdTimeout with
    no answer, slurmctld sets the node down, and a job that may not be requeued ends
    as NODE_FAIL. A slurmd that is started again in time finds the job, and nothing is lost.
  sources: ["https://slurm.schedmd.com/slurm.conf.html#OPT_SlurmdTimeout", https://github.com/GoogleCloudPlatform/slurm-gcp/pull/26]
  tags: [node-failure, drain]
  messages: [NODE_FAIL, "Killing JobId=... on failed node", "Nodes ... not responding, setting DOWN"]
  standIns:
    - "systemd's Restart=on-failure: a loop that starts slurmd when it has gone"
  strictFindings: true
  lab:
    slurm: {workers: 1, config: SlurmdTimeout=9}
  let:
    node: slurmNodes[0]

  given:
    - exec:
        node: controller
        run: sbatch -J train --no-requeue -o /dev/null --wrap 'touch /shared/started; until [ -e /shared/done ]; do sleep 1; done'
    - exec: {node: worker-1, run: "until [ -e /shared/started ]; do sleep 0.2; done", within: 30s}
  when:
    - {cause: true, signal: {node: worker-1, process: ^slurmd, signal: KILL}}

  symptom: {when: 'node.outOfService && slurmJobs.exists(j, j.state == "NODE_FAIL")', for: 3s}
  healthy: slurmJobs.exists(j, j.state == "RUNNING") && !node.outOfService
  findings:
    - {id: slurm-job-failed, cause: node-fail}
    - {id: slurm-node-drained, cause: not-responding, subject: node/worker-1}
  control:
    summary: Slurmd lives.
  preventions:
    - name: restart-on-failure
      summary: Slurmd is started again well within SlurmdTimeout.
      setup:
        - exec: {node: worker-1, run: "setsid -f sh -c 'while sleep 1; do pgrep -x slurmd || restart-slurmd; done' >/dev/null 2>&1"}
      then:
        - exec: {node: controller, run: touch /shared/done}
        - {wait: 'slurmJobs.exists(j, j.state == "COMPLETED")', note: the job runs to its end}
