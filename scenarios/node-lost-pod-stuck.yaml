# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: node-lost-pod-stuck}
spec:
  summary: A node dies, and its pod stays Terminating while a spare node stands idle.
  story: |
    Only a pod's kubelet can confirm that it has ended. A pod on a dead node therefore
    stays once it is deleted, and its StatefulSet waits for the name to be free.
    Force deletion is safe only if the node is known to be off. If it is merely cut off,
    the old pod runs on beside the new one.
  sources:
    - https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#non-graceful-node-shutdown
    - https://kubernetes.io/docs/tasks/run-application/force-delete-stateful-set-pod/
  tags: [stuck-terminating, node-failure]
  messages: [Kubelet stopped posting node status, NodeStatusUnknown, node.kubernetes.io/unreachable]
  standIns:
    - "the eviction that Kubernetes makes after five minutes: a step deletes the pod at once"
    - "the trainer: it computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 2}
  thresholds: {pending: 5s, overdue: 8s}
  let:
    lost: nodes.exists(n, !n.ready && pods.exists(p, p.node == n.name))
    replaced: pods.exists(p, p.uid != remembered.first && p.working)

  given:
    - apply:
        objects:
          - apiVersion: apps/v1
            kind: StatefulSet
            metadata: {name: train}
            spec:
              selector: {matchLabels: {app: train}}
              template:
                metadata:
                  labels: {app: train}
                spec:
                  terminationGracePeriodSeconds: 2
                  containers: [{name: main, image: $(images.tools), command: [wedge-agent, train]}]
    - wait: pods.exists(p, p.working)
    - remember: {first: "pods[0].uid"}
  when:
    - {cause: true, killNode: {hosting: app=train}}
    - {cause: true, wait: lost}
    - delete: {object: pod/train-0}

  symptom:
    when: lost && pods.exists(p, p.overdueFor > duration("0s"))
    for: 4s
    within: 15s
  healthy: replaced
  findings:
    - {id: node-not-ready, cause: unreachable}
    - {id: pod-stuck-terminating, cause: node-unreachable}

  control:
    summary: The pod is deleted while its node lives.
  recovered: replaced
  remedies:
    - use: force-delete
      summary: The name is free, and the new pod goes to the spare node.
      outcome: cleared
