apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: killed-agent}
spec:
  summary: A partition is held for long enough to kill the agent that holds it.
  lab:
    kind: {workers: 1}
  when:
    - {cause: true, partitionNode: {node: worker-1}}
    - {cause: true, pause: 5m}
  symptom: {when: "!nodes[0].ready", for: 1s}
  healthy: size(pods) == 0
