# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-gpu-missing}
spec:
  summary: A GPU disappears from a node, and Slurm drains it.
  story: |
    When slurmd next starts, it reports fewer GPUs than slurm.conf gives the node, and
    slurmctld drains it. No process is stuck, so the node looks clean, but resuming it
    is no cure: the GPU has to come back first.
  sources: [https://github.com/awslabs/awsome-distributed-ai/issues/195]
  tags: [drain, gpu]
  messages: [gres/gpu count reported lower than configured]
  standIns:
    - "the GPUs: device files, which slurmd's start script lists in place of AutoDetect"
  strictFindings: true
  lab:
    slurm: {workers: 1, gpus: 4}
  let:
    node: slurmNodes[0]
    jobRan: slurmJobs.exists(j, j.state == "COMPLETED")

  when:
    - {cause: true, exec: {node: worker-1, run: rm /dev/gpu/nvidia3}}
    - exec: {node: worker-1, run: restart-slurmd}
    - {cause: true, wait: node.outOfService}
    - exec: {node: controller, run: "sbatch -J train --gres gpu:4 -o /dev/null --wrap true"}

  symptom: {when: node.outOfService && node.reason.contains("gres/gpu count reported lower") && !jobRan, for: 3s}
  healthy: jobRan
  findings:
    - {id: slurm-node-drained, cause: gres-mismatch, where: finding.summary.contains("(3 < 4)")}
  control:
    summary: Slurmd restarts with all its GPUs.
  recovered: jobRan && !node.outOfService
  remedies:
    - {use: resume-clean-node, target: {node: worker-1}, outcome: refused}
    - name: restore-gpu
      risk: low
      steps:
        - exec: {node: worker-1, run: mknod /dev/gpu/nvidia3 c 1 3 && restart-slurmd}
        - wait: '!("INVALID_REG" in node.state)'
        - exec: {node: controller, run: scontrol update NodeName=worker-1 State=RESUME}
      outcome: cleared
