# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-stale-drain}
spec:
  summary: A mount stalls for a while, and its node stays drained long after the process has gone.
  story: |
    This is most drains for "Kill task failed": the mount recovers, the process dies,
    and only empty cgroups are left. The node can be resumed, unless an administrator
    had drained it: slurmstepd overwrites their reason, so only slurmctld's log can tell.
  sources: [https://github.com/ai4d-iasc/trixie/issues/45]
  tags: [drain, storage]
  messages: [Kill task failed, DUE TO JOB NOT ENDING WITH SIGNALS]
  standIns:
    - "the report's stalled NFS mount: a real FUSE mount whose daemon stops answering for 18 seconds"
  strictFindings: true
  lab:
    slurm: {workers: 1, config: UnkillableStepTimeout=$(params.timeout)}
  params: {timeout: 10, administrator: false}
  let:
    node: slurmNodes[0]
    unkillable: nodes[0].unkillable

  given:
    - exec: {node: worker-1, run: setsid -f wedge-agent bucketfs /shared/data /mnt/nfs >/dev/null 2>&1}
    - wait: nodes[0].mounts.exists(m, m.state == "alive")
    - exec: {node: controller, run: "sbatch -J train -o /dev/null --wrap 'exec wedge-agent train --checkpoints /mnt/nfs'"}
    - exec: {node: worker-1, run: "until [ -e /shared/data/rank-0.ckpt ]; do sleep 0.2; done", within: 30s}
    - if: params.administrator
      exec: {node: controller, run: scontrol update NodeName=worker-1 State=DRAIN Reason="replace the power supply"}
  when:
    - {cause: true, hangFuse: {node: worker-1}}
    - {cause: true, wait: 'nodes[0].mounts.exists(m, m.state == "hung")'}
    - exec: {node: controller, run: scancel --name train}
    - {cause: true, wait: {until: size(unkillable) > 0, for: 18s}, note: the mount stalls for 18 seconds}
    - {cause: true, release: hangFuse}
    - wait: size(unkillable) == 0 && slurmJobs.all(j, j.state == "CANCELLED")

  symptom: {when: node.outOfService && node.reason.startsWith("Kill task failed") && size(unkillable) == 0, for: 3s}
  healthy: node.state == ["IDLE"] && slurmJobs.exists(j, j.state == "CANCELLED")
  findings:
    - id: slurm-node-drained
      cause: kill-task-failed
      where: finding.remedy == "resume-clean-node" && finding.details.?mount == optional.of("/mnt/nfs")
  then:
    - exec: &cgroups {node: worker-1, run: find /sys/fs/cgroup -type d -name job_1, output: job_1}
      note: the job's cgroups are left over

  control:
    summary: The job is cancelled while its mount answers.
  recovered: slurmJobs.exists(j, j.name == "next" && j.state == "COMPLETED")
  remedies:
    - use: resume-clean-node
      before:
        - note: past its daily limit, it refuses
          exec: {node: worker-1, run: wedge remediate --slurm --apply --resumes-per-day 0, exitCode: 1, output: which is the limit}
      after:
        - exec: {node: controller, run: sbatch -J next -o /dev/null --wrap true}
      outcome: cleared
      then:
        - {exec: {<<: *cgroups, output: ^$}, note: the leftover cgroups are gone}
    - name: no-history
      summary: Without slurmctld's log it cannot rule out an administrator's drain.
      use: resume-clean-node
      before:
        - exec: {node: controller, run: ": >/shared/slurmctld.log"}
      outcome: refused
  variants:
    - name: administrator
      summary: An administrator had drained the node, and the stuck job overwrote their reason. That is no finding.
      params: {administrator: true}
      findings: []
      then: []
      remedies:
        - name: never-resumed
          use: reboot-node
          target: {node: worker-1}
          outcome: refused
          then: [stays: {that: node.outOfService, for: 3s}]
  preventions:
    - name: longer-timeout
      summary: An UnkillableStepTimeout that outlasts the stall.
      params: {timeout: 60}
