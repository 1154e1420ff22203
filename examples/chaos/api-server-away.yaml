# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# With --set mostRestarts=0 the claim is false, and the scenario fails.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: api-server-away}
spec:
  summary: The API server goes away while a JobSet restarts. The restart ends when it is back, and counts once.
  params: {mostRestarts: 1}
  lab:
    kind: {workers: 2}
  invariants:
    - name: restarts-counted-once
      always: jobsets.all(j, j.restarts <= params.mostRestarts)
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 16}}
    - apply: {file: "builtin:workloads/training-jobset.yaml", with: {gpus: 8}}
    - wait: size(pods.filter(p, p.working)) == 2
  when:
    - stopAPIServer: {}
      for: 10s
      cause: true
      trigger: jobsets[0].restarts > 0
    - signal: {pods: batch.kubernetes.io/job-completion-index=1, container: main, signal: KILL}
  healthy:
    until: jobsets[0].restarts > 0 && size(pods.filter(p, p.working && p.log.contains("resumed"))) == 2
    within: 2m
  allow: &restart
    - {id: jobset-interrupted, reason: a worker is killed in both arms}
  control: {allow: *restart}
