# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gpu-reboot-race}
spec:
  summary: A node reboots, and its GPU pod fails for good, while its other pods come back.
  story: |
    After a reboot, kubelet admits all its pods again before it starts any. The device
    plugin is one of them, so no GPU is known to be healthy yet, and each pod that has
    one is rejected. That is final, whatever the restart policy. A controller would make
    a new pod and leave the Failed one behind; a bare pod stays down.
  sources: [https://github.com/kubernetes/kubernetes/issues/125579]
  tags: [gpu, kubelet, node-failure]
  messages: [UnexpectedAdmissionError, no healthy devices present, cannot allocate unhealthy devices]
  standIns:
    - "the node's reboot: a restart of its container"
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    trains: pods.exists(p, p.name == "train" && p.working)

  given:
    - &submit
      apply:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata: {name: train}
            spec:
              restartPolicy: Always
              terminationGracePeriodSeconds: 2
              containers:
                - name: main
                  image: $(images.tools)
                  command: [wedge-agent, train]
                  resources:
                    limits: {nvidia.com/gpu: 1}
                  volumeMounts: [{name: gpus, mountPath: /var/lib/fakegpu}]
              volumes: [{name: gpus, hostPath: {path: /var/lib/fakegpu}}]
    - apply:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata: {name: no-gpu}
            spec:
              terminationGracePeriodSeconds: 2
              containers: [{name: main, image: $(images.tools), command: [wedge-agent, train]}]
    - wait: size(pods.filter(p, p.working)) == 2
  when:
    - {cause: true, killNode: {node: worker-1}}
    - {cause: true, startNode: {node: worker-1}}

  symptom:
    when: nodes[0].ready && nodes[0].allocatableGPUs == 8 && pods.exists(p, p.name == "train" && p.reason == "UnexpectedAdmissionError")
    for: 3s
    within: 25s
  healthy: trains
  findings:
    - {id: gpu-admission-failed, cause: no-healthy-devices, subject: pod/*/train}
  then:
    - note: the pod with no GPU has come back
      wait: pods.exists(p, p.name == "no-gpu" && p.ready && p.containers[0].restarts > 0)

  control:
    summary: No reboot.
  recovered: trains
  remedies:
    - name: recreate-pod
      summary: The plugin has registered by now, so the same pod is admitted.
      risk: low
      steps: [delete: {object: pod/train}, *submit]
      outcome: cleared
