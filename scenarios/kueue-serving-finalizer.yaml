# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-serving-finalizer}
spec:
  summary: After an eviction, the ended pods of a serving group keep Kueue's finalizer, and their StatefulSet cannot replace them.
  story: |
    Kueue lets go of a group's pod only once another has taken its place. A StatefulSet
    makes that other pod only once the old one, whose name it needs, has gone. So an
    eviction can stop the service for good (Kueue issue 13830). Here the group's
    Workload is deactivated and activated again. The fix was merged after v0.19.2.
  sources: [https://github.com/kubernetes-sigs/kueue/issues/13830, https://github.com/kubernetes-sigs/kueue/pull/14632]
  tags: [stuck-terminating, eviction]
  messages: [kueue.x-k8s.io/managed]
  standIns:
    - "the server: a loop that prints a line"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {overdue: 8s}
  let:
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
    # A pod group's Workload has the group's name.
    - {cause: true, patch: {object: workload/group, merge: {spec: {active: false}}}}
    - {cause: true, wait: size(serving) == 0}
    - {cause: true, patch: {object: workload/group, merge: {spec: {active: true}}}}

  symptom: {when: size(stuck) > 0, for: 5s, within: 30s}
  healthy: size(serving) == 2
  findings:
    - {id: pod-stuck-terminating, cause: finalizer}
  allow:
    - {id: pod-logs-unavailable, reason: kubelet removes a deleted pod's containers}
  control:
    summary: No eviction.
  recovered: {until: size(serving) == 2 && size(stuck) == 0, within: 40s}
  remedies:
    - name: strip-finalizer
      summary: Take the finalizer off the pods, whose containers have ended.
      risk: medium
      steps:
        - patch: {object: pod/serve-0, merge: {metadata: {finalizers: null}}}
        - patch: {object: pod/serve-1, merge: {metadata: {finalizers: null}}}
      outcome: cleared
