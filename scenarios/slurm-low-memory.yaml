# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-low-memory}
spec:
  summary: Slurm.conf gives a node a little more memory than it has, and Slurm drains it.
  story: |
    The kernel keeps some memory for itself, so a node has less than its data sheet
    says. If RealMemory is above what slurmd reports, even by a megabyte, slurmctld
    refuses the registration. The node cannot be resumed until it has registered well.
  sources: [https://github.com/stackhpc/ansible-role-openhpc/issues/92, https://github.com/clusterinthecloud/terraform/issues/11]
  tags: [drain, memory]
  messages: [Low RealMemory, "Setting node ... state to INVAL"]
  strictFindings: true
  lab:
    slurm: {workers: 1}
  params: {excess: 200} # megabytes
  let:
    node: slurmNodes[0]
    jobRan: slurmJobs.exists(j, j.state == "COMPLETED")

  when:
    - exec:
        node: worker-1
        run: |
          memory=$(awk '/^MemTotal/ {print int($2 / 1024) + $(params.excess)}' /proc/meminfo)
          sed -i "/^NodeName=/s/\$/ RealMemory=$memory/" /etc/slurm/slurm.conf && cp /etc/slurm/slurm.conf /shared
    - exec: &restartController
        node: controller
        run: |
          set -e
          cp /shared/slurm.conf /etc/slurm
          pid=$(cat /var/spool/slurmctld/pid)
          kill "$pid"
          tail --pid "$pid" --sleep-interval 0.1 --follow /dev/null
          slurmctld
          until sinfo; do sleep 0.2; done
    - exec: {node: worker-1, run: restart-slurmd}
    - {cause: true, wait: node.outOfService}
    - exec: {node: controller, run: sbatch -J train -o /dev/null --wrap true}

  symptom: {when: node.outOfService && node.reason.startsWith("Low RealMemory") && !jobRan, for: 3s}
  healthy: jobRan
  findings:
    - {id: slurm-node-drained, cause: low-resources, subject: node/worker-1}
  control:
    summary: RealMemory is a little below what the node has.
    params: {excess: -200}
  recovered: jobRan && !node.outOfService
  remedies:
    - name: lower-real-memory
      summary: Correct slurm.conf, restart both daemons, and resume the node.
      risk: medium
      steps:
        - exec: {node: worker-1, run: "sed -i 's/RealMemory=.*/RealMemory=1000/' /etc/slurm/slurm.conf && cp /etc/slurm/slurm.conf /shared"}
        - exec: *restartController
        - exec: {node: worker-1, run: restart-slurmd}
        - wait: '"IDLE" in node.state && !("INVALID_REG" in node.state)'
        - exec: {node: controller, run: scontrol update NodeName=worker-1 State=RESUME}
      outcome: cleared
