# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-unexpected-reboot}
spec:
  summary: A node reboots without Slurm having asked, and stays down although it is well.
  story: |
    When slurmd registers with a boot time later than its last answer, slurmctld sets
    the node down. Unless ReturnToService is 2, it stays so until someone resumes it.
    A reboot through `scontrol reboot` is expected, and has no such effect.
  sources: [https://github.com/ArjunaCluster/ArjunaUsers/issues/152, "https://slurm.schedmd.com/slurm.conf.html#OPT_ReturnToService"]
  tags: [drain, node-failure]
  messages: [Node unexpectedly rebooted]
  standIns:
    - "a node's reboot: a restart of its container"
  strictFindings: true
  lab:
    slurm: {workers: 1, config: ReturnToService=$(params.returnToService)}
  params: {returnToService: 1}
  let:
    node: slurmNodes[0]
    jobRan: slurmJobs.exists(j, j.state == "COMPLETED")

  given:
    - remember: {boot: node.bootTime}
  when:
    # The delay lets the command end first. Slurm also compares the two times in whole seconds.
    - {cause: true, exec: {node: worker-1, run: "setsid -f sh -c 'sleep 2; /opt/wedge/bin/reboot' >/dev/null 2>&1"}}
    - {cause: true, wait: node.bootTime != remembered.boot}
    - exec: {node: controller, run: sbatch -J train -o /dev/null --wrap true}

  symptom: {when: node.outOfService && node.reason == "Node unexpectedly rebooted" && !jobRan, for: 3s}
  healthy: jobRan
  findings:
    - {id: slurm-node-drained, cause: unexpected-reboot, subject: node/worker-1}
  control:
    summary: The node does not reboot.
  preventions:
    - name: return-to-service
      summary: With ReturnToService=2, any node that registers well takes jobs again, even one that keeps crashing.
      params: {returnToService: 2}
