apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: long-outage}
spec:
  summary: The API server is away for long enough that a test can kill the run.
  lab:
    kind: {workers: 1}
  given:
    - apply: verbs/manifests/replica.yaml
  when:
    - {stopAPIServer: {}, for: 10m, cause: true}
  healthy: pods.exists(p, p.ready)
