# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-prolog-fails}
spec:
  summary: The Prolog needs a folder that a node lacks, so the first job drains the node.
  story: |
    Slurm takes any failure of the Prolog for a fault of the node. It drains the node,
    and puts the job back in the queue, held. The reason says only "Prolog error":
    what the script printed is in slurmd's log on that node.
  sources: [https://github.com/mknoxnv/ubuntu-slurm/issues/4, https://slurm.schedmd.com/prolog_epilog.html]
  tags: [drain]
  messages: [Prolog error, launch failed requeued held, "prolog failed status=..."]
  strictFindings: true
  lab:
    slurm: {workers: 1, config: Prolog=/etc/slurm/prolog}
  let:
    node: slurmNodes[0]

  given:
    - exec:
        node: worker-1
        run: |
          cat >/etc/slurm/prolog <<'END'
          #!/bin/sh
          mkdir "/scratch/job-$SLURM_JOB_ID"
          END
          chmod +x /etc/slurm/prolog && mkdir /scratch
  when:
    - {cause: true, exec: {node: worker-1, run: rmdir /scratch}}
    - exec: {node: controller, run: sbatch -J train -o /dev/null --wrap true}
    - {cause: true, wait: 'logs.exists(l, l.daemon == "slurmd" && l.text.contains("prolog failed"))'}

  symptom: {when: node.outOfService && node.reason.startsWith("Prolog"), for: 3s}
  healthy: slurmJobs.exists(j, j.state == "COMPLETED")
  findings:
    - {id: slurm-node-drained, cause: prolog-error, subject: node/worker-1}
  then:
    - {wait: 'slurmJobs.exists(j, j.name == "train" && j.state == "PENDING")', note: the job is back in the queue}
  control:
    summary: The folder is there.
  recovered: slurmJobs.exists(j, j.name == "next" && j.state == "COMPLETED") && !node.outOfService
  remedies:
    - name: restore-folder
      summary: Make the folder, then resume the node.
      risk: low
      steps:
        - exec: {node: worker-1, run: mkdir /scratch}
        - exec: {node: controller, run: scontrol update NodeName=worker-1 State=RESUME}
      # A requeued job waits two minutes even once it is released, so a new one shows the cure.
      after:
        - exec: {node: controller, run: sbatch -J next -o /dev/null --wrap true}
      outcome: cleared
