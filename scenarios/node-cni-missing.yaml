# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: node-cni-missing}
spec:
  summary: A node loses its CNI configuration, and its new pods stay in ContainerCreating.
  story: |
    A network add-on that is removed, or fails in an upgrade, can leave /etc/cni/net.d
    empty. containerd notices at once, and kubelet reports the node NotReady. Running pods
    keep their network. The scheduler avoids the node, but a pod that is already bound
    to it gets no sandbox.
  sources:
    - https://github.com/containerd/containerd/issues/11209
    - https://github.com/kubernetes/kubernetes/issues/103324
  tags: [node-failure, pending, network, containerd, kubelet]
  messages: [NetworkPluginNotReady, cni plugin not initialized, network is not ready]
  standIns:
    - "the network add-on: steps remove and write its file"
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {pending: 5s}
  let:
    trains: pods.exists(p, p.working)

  when:
    - {cause: true, exec: {node: worker-1, run: cp /etc/cni/net.d/10-pods.conflist /run/ && rm /etc/cni/net.d/10-pods.conflist}}
    - {cause: true, wait: "!nodes[0].ready"}
    - apply: {file: "builtin:workloads/gpu-pod.yaml", with: {name: train, node: $(nodes.worker-1), gpus: 1}}

  symptom:
    when: '!nodes[0].ready && pods.exists(p, p.phase == "Pending") && events.exists(e, e.reason == "NetworkNotReady")'
    for: 3s
    within: 15s
  healthy: trains
  findings:
    - {id: node-not-ready, cause: network-not-ready}
    - {id: pod-cannot-start, cause: creating, subject: pod/*/train}

  control:
    summary: The configuration stays.
  recovered: nodes[0].ready && trains
  remedies:
    - name: restore-configuration
      summary: Write the file in place. containerd does not notice one that is moved in.
      risk: low
      steps: [exec: {node: worker-1, run: cat /run/10-pods.conflist >/etc/cni/net.d/10-pods.conflist}]
      outcome: cleared
