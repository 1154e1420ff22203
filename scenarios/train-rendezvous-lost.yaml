# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: train-rendezvous-lost}
spec:
  summary: An elastic PyTorch job loses the one pod that hosts its rendezvous, and every rank exits.
  story: |
    With `--nnodes=1:2`, torchrun should carry on with one pod. But the c10d backend keeps
    the rendezvous in a store inside the first pod's torchrun. When that process dies, the
    other has nowhere to form a new group, and exits with its restarts unused. The Job
    allows for one failed pod, and now has two. The loss of the other pod does no such harm.
  sources: [https://github.com/pytorch/pytorch/issues/67742]
  tags: [restart, training]
  messages: [RendezvousConnectionError, The connection to the C10d store has failed]
  standIns:
    - "the model: one small layer, trained on a CPU over gloo in place of NCCL"
    - "the checkpoints' storage: a folder on the node"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {victim: 0}
  thresholds: {settle: 3s}
  let:
    training: pods.filter(p, p.working && p.log.contains("finished step"))

  given:
    - apply: {file: "builtin:workloads/torch-jobset.yaml", with: {nodes: "1:2", restarts: 3, podFailures: 1, maxRestarts: 0}}
    - wait: {until: size(training) == 2, within: 180s}
  when:
    - signal: {pods: "batch.kubernetes.io/job-completion-index=$(params.victim)", process: bin/torchrun, signal: KILL}

  symptom: {when: '[0, 1].all(i, pods.exists(p, p.index == i && p.phase == "Failed"))', for: 3s}
  healthy: {until: size(training) == 2, within: 180s}
  findings:
    - {id: jobset-interrupted, cause: application-error, where: finding.summary.contains("exited 137")}
  then:
    - note: the pod that was not killed lost the store
      wait: pods.exists(p, p.index == 1 && p.log.contains("The connection to the C10d store has failed"))

  control:
    summary: The other pod is killed. The first waits, and its replacement joins it.
    params: {victim: 1}
