# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-state-disk-full}
spec:
  summary: The controller's disk fills, and Slurm refuses every batch job while all its nodes look well.
  story: |
    Slurmctld saves each job's script and environment in StateSaveLocation before it
    accepts the job. When that disk is full, sbatch reports an I/O error, which does
    not name the disk. No node is drained and no job fails, so `wedge diagnose --slurm`
    finds nothing; given slurmctld's log or that error, it reports control-plane-full.
  sources: [https://github.com/ArjunaCluster/ArjunaUsers/issues/212, https://github.com/ArjunaCluster/ArjunaUsers/issues/217]
  tags: [storage, control-plane]
  messages: ["Batch job submission failed: I/O error writing script/environment to file"]
  standIns:
    - "the controller's disk: its container's /dev/shm, a small tmpfs"
  strictFindings: true
  lab:
    slurm: {workers: 1}
  let:
    refused: logs.exists(l, l.daemon == "slurmctld" && l.text.contains("I/O error writing script/environment to file"))
    jobRan: slurmJobs.exists(j, j.state == "COMPLETED")

  given:
    # Slurmctld opens its state by name each time, so it follows the link.
    - exec:
        node: controller
        run: install -d -o slurm /dev/shm/state && mv /var/spool/slurmctld /var/spool/slurmctld.old && ln -s /dev/shm/state /var/spool/slurmctld
  when:
    - {cause: true, fillDisk: {node: controller, path: /dev/shm/state}}
    - note: a user tries to submit a job until it is accepted
      exec: {node: controller, run: "setsid -f sh -c 'until sbatch -J train -o /dev/null --wrap true; do sleep 1; done' >/shared/sbatch.log 2>&1"}

  symptom: {when: refused && !jobRan, for: 5s}
  healthy: jobRan
  then:
    - {exec: {node: controller, run: cat /shared/sbatch.log, output: "Batch job submission failed: I/O error"}, note: the user sees an I/O error}
    - {wait: 'slurmNodes[0].state == ["IDLE"]', note: the node looks well}
    - note: the controller's log gives the finding
      exec: {node: controller, run: wedge diagnose /shared/slurmctld.log, exitCode: 1, output: control-plane-full / slurm-state-disk}
  control:
    summary: The disk has room.
  recovered: jobRan
  remedies:
    - name: free-space
      summary: Make room. Slurmctld needs no restart.
      risk: low
      steps:
        - release: fillDisk
      outcome: cleared
