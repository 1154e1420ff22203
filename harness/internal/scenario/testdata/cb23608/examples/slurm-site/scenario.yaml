apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: blind-resume}
spec:
  summary: A site's clean-up script resumes a node on which the stuck process still lives.
  lab:
    slurm: {workers: 1, configFile: site-slurm.conf}
  # With --set outcome=cleared, which is what the script's author believes, the run fails.
  params: {outcome: harmful}
  let:
    node: slurmNodes[0]

  given:
    - exec: {node: controller, run: scontrol show config, output: 'UnkillableStepTimeout += 12 '}
    - exec: {node: worker-1, run: setsid -f wedge-agent bucketfs /shared/data /mnt/nfs >/dev/null 2>&1}
    - wait: nodes[0].mounts.exists(m, m.state == "alive")
    - exec: {node: controller, run: "sbatch -J train -o /dev/null --wrap 'exec wedge-agent train --checkpoints /mnt/nfs'"}
    - exec: {node: worker-1, run: "until [ -e /shared/data/rank-0.ckpt ]; do sleep 0.2; done"}
  when:
    - {cause: true, hangFuse: {node: worker-1}}
    - {cause: true, wait: 'nodes[0].mounts.exists(m, m.state == "hung")'}
    - exec: {node: controller, run: scancel --name train}

  symptom: {when: node.outOfService, for: 2s, absentFor: 20s}
  healthy: node.state == ["IDLE"]
  findings: [{id: slurm-node-drained, cause: kill-task-failed}]

  recovered: "!node.outOfService"
  harm: "!node.outOfService && size(nodes[0].unkillable) > 0"
  remedies:
    - name: our-script
      risk: low
      steps: [exec: {node: controller, script: blind-resume.sh}]
      outcome: $(params.outcome)
