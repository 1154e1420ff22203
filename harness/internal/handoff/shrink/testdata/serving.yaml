apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: serving-finalizer}
spec:
  summary: After an eviction, a terminated pod of a serving pod group keeps Kueue's finalizer, and its StatefulSet cannot replace it.
  story: Kueue issue 13830. The group's Workload is deactivated and activated again.
  lab:
    kind: {workers: 1}
  thresholds: {overdue: 8s}
  params: {unusedParam: 1}
  let:
    unusedName: size(pods)
    serving: pods.filter(p, p.working)
    stuck: >-
      pods.filter(p, p.deleting && p.containers.all(c, !c.running) &&
      "kueue.x-k8s.io/managed" in p.object().metadata.?finalizers.orValue([]))
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 2}}
    - apply:
        objects:
          - apiVersion: apps/v1
            kind: StatefulSet
            metadata: {name: serve}
            spec:
              replicas: 2
              podManagementPolicy: Parallel
              selector: {matchLabels: {app: serve}}
              template:
                metadata:
                  labels: {app: serve, kueue.x-k8s.io/queue-name: team-a, kueue.x-k8s.io/pod-group-name: group}
                  annotations: {kueue.x-k8s.io/pod-group-total-count: "2", kueue.x-k8s.io/pod-group-serving: "true"}
                spec:
                  terminationGracePeriodSeconds: 3
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [bash, -c, "trap 'exit 0' TERM; while true; do echo serving; sleep 0.5; done"]
                      resources: {limits: {nvidia.com/gpu: 1}}
    - wait: size(serving) == 2
  when:
    # A pod group's Workload has the group's name, so patch can reach it.
    - {cause: true, patch: {object: workload/group, merge: {spec: {active: false}}}, note: an administrator stops it}
    - {cause: true, wait: 'size(serving) == 0'}
    - {cause: true, patch: {object: workload/group, merge: {spec: {active: true}}}}
  symptom: {when: size(stuck) > 0, for: 15s, within: 40s, absentFor: 15s}
  healthy: size(serving) == 2
  findings:
    - {id: pod-stuck-terminating, cause: finalizer}
  allow:
    - {id: pod-logs-unavailable, reason: the pod is stuck}
  recovered: {until: size(serving) == 2 && size(stuck) == 0, within: 40s}
  remedies:
    - name: strip-finalizer
      risk: medium
      steps:
        - patch: {object: pod/serve-0, merge: {metadata: {finalizers: null}}}
        - patch: {object: pod/serve-1, merge: {metadata: {finalizers: null}}}
      outcome: cleared
