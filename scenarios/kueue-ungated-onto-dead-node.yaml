# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-ungated-onto-dead-node}
spec:
  summary: While a Job waits for a node to be replaced, Kueue sends its new pods to the failed node and kills them, until the Job fails.
  story: |
    With TASFailedNodeReplacementFailFast off, a Workload that loses a node keeps its quota
    and waits for another. Kueue v0.19.0 meanwhile pins each new pod to the lost node, and
    then fails it because it cannot be scheduled there (Kueue issue 14092). Each counts
    against the Job's backoffLimit, which is 1 here. v0.19.1 keeps the pod gated, and it
    runs once the node is back.
  sources: [https://github.com/kubernetes-sigs/kueue/issues/14092, https://github.com/kubernetes-sigs/kueue/pull/14099]
  tags: [topology, node-failure]
  messages: [UnschedulableOnAssignedNode, Pod terminated by Kueue NodeController due to node taint, BackoffLimitExceeded]
  strictFindings: true
  lab:
    kind: {kwok: {}, versions: {kueue: v0.19.0}}
  affects: {kueue: "< v0.18.5 || v0.19.0"} # fixed in v0.18.5 and v0.19.1
  let:
    killed: pods.filter(p, p.object().status.?conditions.orValue([]).exists(c, c.type == "TerminatedByKueue"))

  given:
    - {cause: true, configureKueue: {featureGates: {TASFailedNodeReplacementFailFast: false}}}
    - addNode: {name: $(arm.id)-1}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8, topology: $(arm.id)}}
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train, labels: {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              backoffLimit: 1
              template:
                metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: kubernetes.io/hostname}}
                spec:
                  restartPolicy: Never
                  containers: [{name: main, image: trainer, resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}}]
    - wait: pods.exists(p, p.ready)
  when:
    - note: the only node is taken away for repair
      patch: {object: node/$(arm.id)-1, merge: {spec: {taints: [{key: repair, effect: NoExecute}]}}}
    - wait: size(gonePods) == 1
    - {cause: true, note: the Job has made a new pod, wait: size(pods) > 0}
    - pause: 5s
    - note: the node is back
      patch: {object: node/$(arm.id)-1, merge: {spec: {taints: null}}}

  symptom: {when: 'size(killed) > 0 && jobs.exists(j, j.state == "Failed")', for: 3s, within: 15s}
  healthy: pods.exists(p, p.ready)
  control:
    summary: The gate is on, as by default, so Kueue evicts the Job and admits it again when the node is back.
