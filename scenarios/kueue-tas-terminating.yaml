# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-tas-terminating}
spec:
  summary: Kueue pins a Job to a node that a terminating pod still fills, and the Job waits there while another node is free.
  story: |
    A Job that fills a node ignores SIGTERM and has a long grace period. When it is
    deleted, topology-aware scheduling counts its node as free at once, and gives it to
    the next Job (Kueue issue 10076). That Job's pod selects the node by name, so the
    scheduler cannot put it on another.
  sources: [https://github.com/kubernetes-sigs/kueue/issues/10076]
  tags: [pending, topology]
  messages: [Insufficient nvidia.com/gpu]
  standIns:
    - "the trainer: a loop that prints a line, and ignores SIGTERM"
  strictFindings: true
  lab:
    kind: {workers: 2}
  params: {grace: 300}
  thresholds: {pending: 10s}
  let:
    nextRuns: pods.exists(p, p.job == "next" && p.working)

  given:
    - {markNode: {node: worker-2, taint: busy}, note: the second node is taken for now}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 16, topology: $(arm.id)}}
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: old, labels: &queued {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              template:
                metadata: &oneHost
                  annotations: {kueue.x-k8s.io/podset-required-topology: kubernetes.io/hostname}
                spec:
                  restartPolicy: Never
                  terminationGracePeriodSeconds: $(params.grace)
                  containers: &trainer
                    - name: main
                      image: $(images.tools)
                      command: [bash, -c, "trap '' TERM; while true; do echo step; sleep 1; done"]
                      resources: {limits: {nvidia.com/gpu: 8}}
    - wait: pods.exists(p, p.job == "old" && p.working)
  when:
    - delete: {object: job/old}
    - wait: '!workloads.exists(w, w.owner == "old")'
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: next, labels: *queued}
            spec:
              template: {metadata: *oneHost, spec: {restartPolicy: Never, terminationGracePeriodSeconds: 1, containers: *trainer}}
    - wait: workloads.exists(w, w.owner == "next" && w.admitted)
    - {markNode: {node: worker-2, remove: [busy]}, note: the second node comes free}

  symptom:
    when: >-
      workloads.exists(w, w.owner == "next" && w.admitted) &&
      pods.exists(p, p.job == "next" && p.node == "") &&
      pods.exists(p, p.job == "old" && p.deleting) &&
      nodes.exists(n, !pods.exists(p, p.node == n.name))
    for: 8s
    within: 25s
  healthy: nextRuns
  findings:
    - {id: workload-not-started, cause: assigned-node-full, confidence: confirmed}
  allow:
    - {id: pod-unschedulable, subject: pod/*/next-*, reason: the pinned pod does find no node}
  control:
    summary: The old pod has a grace period of one second.
    params: {grace: 1}
  recovered: {until: nextRuns, within: 40s}
  remedies:
    - name: taint-and-requeue
      summary: Have Kueue place the Job again. Without the taint, it may choose the same node.
      risk: low
      steps:
        - suspend: job/next
        - markNode: {node: worker-1, taint: draining}
        - pause: 1s
        - resume: job/next
      outcome: cleared
