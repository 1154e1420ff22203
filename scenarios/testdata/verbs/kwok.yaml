apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kwok-verbs}
spec:
  summary: A pod waits for one of kwok's nodes, runs on it, and ends with the code that a step gives.
  lab:
    kind: {kwok: {}}
  invariants: [cluster-queue-status-adds-up]
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: train, gpus: 8}}
    - wait: size(pods) == 1
  when:
    - cause: true
      sequence:
        - stays: {that: 'pods.all(p, p.node == "")', for: 2s}
        - addNode: {name: $(arm.id)-late, labels: {rack: a}}
        - wait: pods.exists(p, p.ready && nodes.exists(n, n.name == p.node && n.labels["rack"] == "a"))
        - rest: 1s
        - {delete: {object: job/no-such-job}, optional: true}
        - exitPods: {pods: app=train, exitCode: 7}
        - wait: pods.exists(p, p.object().status.containerStatuses.exists(c, c.?state.?terminated.?exitCode.orValue(0) == 7))
  healthy: pods.exists(p, p.phase == "Failed")
