# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# With --set percent=100 the claim is false, and the scenario fails.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: packet-loss}
spec:
  summary: Two trainers lose 30% of their packets to each other for 30 s, and go on without a restart.
  standIns:
    - "the trainer: its workers really meet at barriers over TCP, but compute nothing"
  lab:
    kind: {workers: 2}
  params: {percent: 30}
  let:
    training: pods.filter(p, p.working)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 16}}
    - apply: {file: "builtin:workloads/training-jobset.yaml", with: {gpus: 8, timeout: 28s}}
    - wait: size(training) == 2
  when:
    - cause: true
      packetLoss: {from: {pods: app=train}, to: {pods: app=train}, percent: $(params.percent)}
      for: 30s

  invariants:
    - {name: no-restart, always: "jobsets.all(j, j.restarts == 0)"}
  healthy: {until: size(training) == 2, for: 6s}
