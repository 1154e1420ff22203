# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-rack-prefix}
spec:
  summary: A Job that requires one rack loses a node, and Kueue replaces it from another rack whose name begins alike.
  story: |
    Topology-aware scheduling must replace a failed node from the same rack. Before
    v0.19.2, Kueue tests that by a prefix of the rack's name, so rack-10 passes for rack-1
    (Kueue pull request 14292). Nothing reports that the Job now spans two racks. With
    any other name, Kueue evicts the Job and moves all of it. Names of equal length, such
    as rack-01, keep the bug away.
  sources: [https://github.com/kubernetes-sigs/kueue/pull/14292]
  tags: [topology, node-failure]
  messages: [kueue.x-k8s.io/podset-required-topology]
  strictFindings: true
  lab:
    kind: {kwok: {}, versions: {kueue: v0.19.0}}
  affects: {kueue: "< v0.18.6 || >= v0.19.0, < v0.19.2"}
  params: {otherRack: rack-10}
  let:
    assigned: workloads.map(w, w.podSets.map(s, s.hosts)).flatten(2)
    assignedRacks: nodes.filter(n, n.name in assigned).map(n, n.labels["rack"]).distinct()
    runningRacks: nodes.filter(n, pods.exists(p, p.ready && p.node == n.name)).map(n, n.labels["rack"])

  given:
    - addNode: {name: $(arm.id)-1, labels: {rack: rack-1}}
    - addNode: {name: $(arm.id)-2, labels: {rack: rack-1}}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 16, topology: $(arm.id)-racks}}
    - apply:
        objects:
          - apiVersion: kueue.x-k8s.io/v1beta2
            kind: Topology
            metadata: {name: $(arm.id)-racks}
            spec: {levels: [{nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train, labels: {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              parallelism: 2
              completions: 2
              template:
                metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}
                spec:
                  restartPolicy: Never
                  containers: [{name: main, image: trainer, resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}}]
    - wait: size(runningRacks) == 2
    # The other rack comes only now, so that the Job starts in the first.
    - addNode: {name: $(arm.id)-3, labels: {rack: $(params.otherRack)}}
    - addNode: {name: $(arm.id)-4, labels: {rack: $(params.otherRack)}}
  when:
    - note: a node is taken away for repair
      patch: {object: node/$(arm.id)-2, merge: {spec: {taints: [{key: repair, effect: NoExecute}]}}}

  symptom: {when: size(assignedRacks) > 1, for: 3s, within: 20s}
  healthy: runningRacks == [params.otherRack, params.otherRack]
  then:
    - note: the pods do run in two racks
      wait: size(runningRacks.distinct()) == 2
  control:
    summary: The other rack is named rack-2.
    params: {otherRack: rack-2}
