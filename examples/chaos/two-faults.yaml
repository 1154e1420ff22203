# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# With --set gpuSpeed=2 the claim is false, and the scenario fails.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: two-faults}
spec:
  summary: One trainer's GPU slows down while the network is slow too, and no barrier times out.
  standIns:
    - "the trainer: its steps follow its slowest GPU's clock, but it computes nothing"
  lab:
    kind: {workers: 2}
  params: {gpuSpeed: 25}
  let:
    training: pods.filter(p, p.working)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 16}}
    - apply: {file: "builtin:workloads/training-jobset.yaml", with: {gpus: 8, timeout: 10s}}
    - wait: size(training) == 2
  when:
    - cause: true
      parallel:
        - slowGPU: {hosting: batch.kubernetes.io/job-completion-index=1, percent: $(params.gpuSpeed)}
          for: 15s
        - delayPackets: {from: {pods: app=train}, to: {pods: app=train}, by: 300ms}
          for: 15s

  invariants:
    - {name: no-restart, always: "jobsets.all(j, j.restarts == 0)"}
  healthy: {until: size(training) == 2, for: 6s}
