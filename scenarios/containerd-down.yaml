# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: containerd-down}
spec:
  summary: containerd stops, its node turns NotReady, and a deleted pod stays Terminating.
  story: |
    Containers outlive containerd, so the work goes on at first. Kubelet still reports,
    and after 30 s says that its runtime is down. It can stop no container, so a pod
    that is deleted stays, and its StatefulSet makes no successor.
  sources:
    - https://github.com/kubernetes/kubernetes/issues/30534
    - https://github.com/kubernetes/kubernetes/blob/v1.36.0/pkg/kubelet/kubelet.go#L153
  tags: [node-failure, stuck-terminating, containerd, kubelet]
  messages: [container runtime is down]
  standIns: ["the trainer: it computes nothing"]
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {pending: 5s, overdue: 8s}
  let:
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
    - cause: true
      exec: {node: worker-1, run: systemctl stop containerd}
      undo: &start [exec: {node: worker-1, run: systemctl start containerd}]
    - {cause: true, wait: "!nodes[0].ready"}
    - delete: {object: pod/train-0}

  symptom:
    when: '!nodes[0].ready && pods.exists(p, p.overdueFor > duration("0s"))'
    for: 4s
    within: 15s
  healthy: replaced
  findings:
    - {id: node-not-ready, cause: runtime-down}
    - {id: pod-stuck-terminating, cause: runtime-unavailable}
  allow:
    - {id: pod-logs-unavailable, reason: kubelet cannot find a log without the runtime}

  control:
    summary: The pod is deleted while containerd runs.
  recovered: nodes[0].ready && replaced
  remedies:
    - name: start-containerd
      risk: low
      steps: *start
      outcome: cleared
      allow:
        - {id: pod-stuck-terminating, cause: unknown, reason: the node is ready a moment before kubelet stops the pod}
        - {id: pod-stuck-terminating, cause: teardown-backoff, reason: the pod outlives its process by a moment}
        - {id: pod-unschedulable, cause: taint, reason: the node's taint goes a moment after it is ready}
