apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: patched-jobset}
spec:
  summary: The lab runs the code and the manifests of a patched checkout of JobSet.
  lab:
    kind: {workers: 1}
  given:
    - program:
        command: [sh, -c, "kubectl --namespace jobset-system logs deployment/jobset-controller-manager | grep 'patched code'"]
        on: host
    - program:
        command: [sh, -c, "kubectl --namespace jobset-system get deployment --output yaml | grep 'patched: manifests'"]
        on: host
  when:
    - {cause: true, wait: "nodes[0].ready"}
  healthy: nodes[0].ready
