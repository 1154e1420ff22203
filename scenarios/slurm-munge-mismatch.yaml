# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: slurm-munge-mismatch}
spec:
  summary: A node gets another munge key, and Slurm sets it down as not responding.
  story: |
    Slurmd runs, and the network works, but neither side can read the other's messages.
    Slurm's reason is the same as for a dead node. Only the daemons' logs name munge,
    and Slurm's commands fail on the node, so it has to be diagnosed from elsewhere.
  sources: [https://github.com/elasticluster/elasticluster/issues/181, https://github.com/clustervision/trinity/issues/759]
  tags: [drain, node-failure]
  messages: ["Munge decode failed: Invalid credential", Protocol authentication error, "Nodes ... not responding, setting DOWN"]
  strictFindings: true
  lab:
    slurm: {workers: 1, config: SlurmdTimeout=9}
  let:
    node: slurmNodes[0]
    jobRan: slurmJobs.exists(j, j.state == "COMPLETED")

  given:
    - exec: {node: worker-1, run: cp /etc/munge/munge.key /etc/munge/cluster.key}
  when:
    - {cause: true, exec: {node: worker-1, run: head -c 128 /dev/urandom >/etc/munge/munge.key}}
    # Munged reads its key only as it starts.
    - exec: &restartMunge
        node: worker-1
        run: |
          pkill -x munged
          while pgrep -x munged; do sleep 0.1; done
          runuser -u munge -- munged --force
    - {cause: true, wait: node.outOfService}
    - exec: {node: controller, run: sbatch -J train -o /dev/null --wrap true}

  symptom: {when: node.outOfService && node.reason == "Not responding" && !jobRan, for: 3s}
  healthy: jobRan
  findings:
    - {id: slurm-node-drained, cause: not-responding, subject: node/worker-1}
  then:
    - note: slurmd is alive, and refuses the controller's messages
      wait: logs.exists(l, l.daemon == "slurmd" && l.text.contains("Invalid credential"))
  control:
    summary: Munged restarts with the same key.
  recovered: jobRan && !node.outOfService
  remedies:
    - name: restore-key
      summary: Put the cluster's key back, restart munged, and resume the node.
      risk: low
      steps:
        - exec: {node: worker-1, run: cat /etc/munge/cluster.key >/etc/munge/munge.key}
        - exec: *restartMunge
        - exec: {node: controller, run: scontrol update NodeName=worker-1 State=RESUME}
      outcome: cleared
