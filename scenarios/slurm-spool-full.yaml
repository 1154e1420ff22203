# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-spool-full}
spec:
  summary: The disk under slurmd's spool folder fills, so a job cannot start and the node is drained.
  story: |
    Slurmd keeps each job's script, and its own record of credentials, in SlurmdSpoolDir.
    While the node is idle, nothing shows. The next job fails to launch, and slurmd
    drains the node, which stays drained when there is room again.
  sources: [https://github.com/marbits-icm/marbits-public/issues/166]
  tags: [drain, storage]
  messages: [SlurmdSpoolDir is full, launch failed requeued held]
  standIns:
    - "the node's disk: a small tmpfs"
  strictFindings: true
  lab:
    slurm: {workers: 1}
  let:
    node: slurmNodes[0]

  given:
    - exec: {node: worker-1, run: "mount -t tmpfs -o size=8m,mode=755 tmpfs /var/spool/slurmd"}
  when:
    - {cause: true, fillDisk: {node: worker-1, path: /var/spool/slurmd}}
    - exec: {node: controller, run: sbatch -J train -o /dev/null --wrap true}

  symptom: {when: node.outOfService && node.reason == "SlurmdSpoolDir is full", for: 3s}
  healthy: slurmJobs.exists(j, j.state == "COMPLETED")
  findings:
    - {id: slurm-node-drained, cause: launch-failed, subject: node/worker-1}
  control:
    summary: The disk has room.
  recovered: slurmJobs.exists(j, j.name == "next" && j.state == "COMPLETED") && !node.outOfService
  remedies:
    - name: free-space
      summary: Make room, then resume the node.
      risk: low
      steps:
        - release: fillDisk
        - exec: {node: controller, run: scontrol update NodeName=worker-1 State=RESUME}
      after:
        - exec: {node: controller, run: sbatch -J next -o /dev/null --wrap true}
      outcome: cleared
