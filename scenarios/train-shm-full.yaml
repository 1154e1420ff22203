# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: train-shm-full}
spec:
  summary: A DataLoader's batches outgrow /dev/shm, and the job dies of a bus error.
  story: |
    A DataLoader's worker processes pass each batch through /dev/shm, of which a container
    gets 64 MiB unless its pod mounts more. PyTorch maps the batch's file without reserving
    its space, so the worker gets SIGBUS where it might have got ENOSPC. The pod is not
    short of memory, and nothing is OOMKilled. Both sizes are scaled down here.
  sources: [https://github.com/pytorch/pytorch/issues/16979]
  tags: [restart, training]
  messages: [Unexpected bus error encountered in worker, "DataLoader worker ... is killed by signal: Bus error"]
  standIns:
    - "the model: one small layer, trained on a CPU over gloo in place of NCCL"
    - "the runtime's /dev/shm: a tmpfs of 256 KiB"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {batch: 512, shm: 256Ki} # such a batch takes 384 KiB
  thresholds: {settle: 3s}
  let:
    training: pods.filter(p, p.working && p.log.contains("finished step"))
    failed: jobsets.exists(j, j.state == "Failed")

  when:
    - apply: {file: "builtin:workloads/torch-jobset.yaml", with: {loaders: 1, batch: $(params.batch), shm: $(params.shm), maxRestarts: 0}}
    - wait: {until: failed || size(training) == 2, within: 180s}

  symptom:
    when: failed && (pods + gonePods).exists(p, p.log.contains("Unexpected bus error encountered in worker"))
    for: 1s
    within: 15s
    absentFor: 10s
  healthy: size(training) == 2
  findings:
    - {id: jobset-interrupted, cause: application-error}

  control:
    summary: The batches are small enough.
    params: {batch: 8}
  preventions:
    - name: larger-shm
      summary: "The pods mount a larger emptyDir with `medium: Memory` at /dev/shm."
      params: {shm: 16Mi}
