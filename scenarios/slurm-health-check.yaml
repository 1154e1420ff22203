# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-health-check}
spec:
  summary: A node loses its scratch file system, and the site's health check drains it.
  story: |
    Slurm runs the HealthCheckProgram on each node, and ignores its exit status. It is
    the program that drains the node, with a reason of its own. That looks like an
    administrator's drain, but nobody knows of it, and the jobs just wait.
  sources: ["https://slurm.schedmd.com/slurm.conf.html#OPT_HealthCheckProgram", https://github.com/mej/nhc/blob/0def572dc7d8311e522f1fba1b23ddfe0e0bf594/helpers/node-mark-offline]
  tags: [drain, storage]
  messages: ["NHC: ... not mounted"]
  standIns:
    - "NHC: a script with one check, which marks its reason as NHC does"
  strictFindings: true
  lab:
    slurm:
      workers: 1
      config: |
        HealthCheckProgram=/etc/slurm/health-check
        HealthCheckInterval=2
  let:
    node: slurmNodes[0]
    jobRan: slurmJobs.exists(j, j.state == "COMPLETED")

  given:
    - exec: &mount {node: worker-1, run: mkdir -p /scratch && mount -t tmpfs -o size=8m tmpfs /scratch}
    - exec:
        node: worker-1
        run: |
          cat >/etc/slurm/health-check <<'END'
          #!/bin/sh
          grep -q ' /scratch ' /proc/mounts ||
            scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="NHC: /scratch not mounted"
          END
          chmod +x /etc/slurm/health-check
  when:
    - {cause: true, exec: {node: worker-1, run: umount /scratch}}
    - {cause: true, wait: node.outOfService}
    - exec: {node: controller, run: sbatch -J train -o /dev/null --wrap true}

  symptom: {when: node.outOfService && node.reason.startsWith("NHC") && !jobRan, for: 3s}
  healthy: jobRan
  findings:
    - {id: slurm-node-drained, cause: health-check, subject: node/worker-1, where: finding.summary.contains("/scratch")}
  control:
    summary: The file system stays mounted.
  recovered: jobRan && !node.outOfService
  remedies:
    - name: mount-again
      summary: Mount the file system, then resume the node.
      risk: low
      steps:
        - exec: *mount
        - {pause: 1s, note: a check that began before the mount ends}
        - exec: {node: controller, run: scontrol update NodeName=worker-1 State=RESUME}
      outcome: cleared
