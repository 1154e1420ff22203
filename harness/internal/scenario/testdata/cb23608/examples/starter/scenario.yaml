apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: missing-secret}
spec:
  summary: A pod waits for a Secret that someone deleted.
  lab:
    kind: {workers: 1}
  thresholds: {pending: 5s}

  given:
    - apply: secret.yaml
  when:
    - {delete: {object: secret/token}, cause: true}
    - apply: pod.yaml

  symptom: {when: 'pods.exists(p, p.phase == "Pending") && events.exists(e, e.reason == "FailedMount")', for: 5s}
  healthy: pods.exists(p, p.working)
  findings:
    - {id: volume-mount-failed, cause: missing-secret}

  recovered: pods.exists(p, p.working)
  remedies:
    - {name: put-it-back, risk: low, steps: [apply: secret.yaml], outcome: cleared}
