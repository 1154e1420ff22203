# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-kill-task-failed}
spec:
  summary: A cancelled job's process is blocked on a hung mount, and Slurm drains its node.
  story: |
    The process outlives SIGKILL. After UnkillableStepTimeout, slurmstepd runs the
    UnkillableStepProgram and drains the node with "Kill task failed". Resuming it
    now would put the next job beside a process that still holds its resources.
    The mount has to be released first, and failing that the node rebooted.
  sources: [https://github.com/lyulyul/shine-cluster/issues/166, "https://slurm.schedmd.com/slurm.conf.html#OPT_UnkillableStepTimeout"]
  tags: [drain, storage]
  messages: [Kill task failed, DUE TO JOB NOT ENDING WITH SIGNALS]
  standIns:
    - "the report's hung NFS mount: a real FUSE mount whose daemon stops answering"
    - "a node's reboot: a restart of its container"
  strictFindings: true
  lab:
    slurm: {workers: 2}
  let:
    node: slurmNodes[0]
    unkillable: nodes[0].unkillable
    nextJobRan: slurmJobs.exists(j, j.name == "next" && j.state == "COMPLETED")

  given:
    - exec: {node: worker-1, run: setsid -f wedge-agent bucketfs /shared/data /mnt/nfs >/dev/null 2>&1}
    - wait: nodes[0].mounts.exists(m, m.state == "alive")
    - exec: {node: controller, run: "sbatch -J train -w worker-1 -o /dev/null --wrap 'exec wedge-agent train --checkpoints /mnt/nfs'"}
    - exec: {node: worker-1, run: "until [ -e /shared/data/rank-0.ckpt ]; do sleep 0.2; done", within: 30s}
  when:
    - {cause: true, hangFuse: {node: worker-1}}
    - {cause: true, wait: 'nodes[0].mounts.exists(m, m.state == "hung")'}
    - exec: {node: controller, run: scancel --name train}

  symptom: {when: node.outOfService && node.reason.startsWith("Kill task failed"), for: 3s, absentFor: 20s}
  healthy: node.state == ["IDLE"] && slurmJobs.exists(j, j.state == "CANCELLED")
  findings:
    - id: slurm-node-drained
      cause: kill-task-failed
      subject: node/worker-1
      where: unkillable.exists(t, optional.of(string(t.pid)) == finding.details.?pid) && finding.details.?mount == optional.of("/mnt/nfs")
  then:
    - note: slurmstepd itself gave up, and only that node is drained
      wait: logs.exists(l, l.text.contains("DUE TO JOB NOT ENDING WITH SIGNALS")) && !slurmNodes[1].outOfService
    - note: the UnkillableStepProgram saved the process's state, wchan, stack and mount
      exec:
        node: worker-1
        run: cat /var/log/wedge/unkillable-*-job1.json
        output: '(?s)"step": "batch".*"state": "D".*"wchan": "request_wait_answer".*fuse.*"path": "/mnt/nfs".*"blocked": \[\s*\{'
    - note: without --apply, wedge remediate only prints its plan
      exec: {node: worker-1, run: wedge remediate --slurm --max-risk high, exitCode: 1, output: "(?s)release-mount on node/worker-1.*planned"}
    - stays: {that: size(unkillable) > 0, for: 2s}

  control:
    summary: The job is cancelled while its mount answers.
    then:
      - {exec: {node: controller, run: wedge remediate --slurm --apply, output: ^$}, note: wedge remediate is silent when all is well}
  recovered: nextJobRan && size(unkillable) == 0
  harm: "!node.outOfService && size(unkillable) > 0"
  remedies:
    - use: resume-clean-node
      summary: It must not resume the node while the process lives.
      outcome: refused
      then: [stays: {that: node.outOfService && size(unkillable) > 0, for: 3s}]
    - use: release-mount
      summary: Release the mount, then resume.
      after: &nextJob
        - exec: {node: controller, run: sbatch -J next -w worker-1 -o /dev/null --wrap true}
      outcome: cleared
    - use: reboot-node
      summary: The mount cannot be released, so the plan escalates to a reboot.
      before:
        - {exec: {node: worker-1, run: "mount -o remount,bind,ro /sys/fs/fuse/connections"}, note: the node forbids aborting a connection}
        - remember: {boot: node.bootTime}
      after: *nextJob
      outcome: cleared
      then:
        - {wait: node.bootTime != remembered.boot, note: the node has rebooted}
