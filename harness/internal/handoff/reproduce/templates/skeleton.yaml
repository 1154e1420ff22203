apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: my-incident}
spec:
  summary: Say here what goes wrong, in one sentence.
  lab:
    kind: {workers: 1}
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    # Put your own workload here.
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: train, gpus: 1}}
    - wait: pods.exists(p, p.working)
  when:
    # Put the cause here. docs/reference.md lists the verbs.
    - {cause: true, restartKubelet: {node: worker-1}}
  # Say what the API or the kernel then shows. As it stands, the run fails.
  symptom: {when: 'pods.exists(p, p.phase == "Failed")', for: 5s}
  healthy: pods.exists(p, p.working)
