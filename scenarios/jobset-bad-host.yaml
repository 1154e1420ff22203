# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: jobset-bad-host}
spec:
  summary: The nodes on one physical host fail again and again, and restart a JobSet each time.
  story: |
    Whatever runs on host-a dies with no notice, and boots again on the same host.
    Quarantine has the provider recreate the node elsewhere; after that the host's
    next failure hits nothing. Kueue runs without topology-aware scheduling.
  sources: [https://github.com/google/skills/tree/71a750abb8901cee6238a4c720d4dd95a25e387b/skills/cloud/gke-ai-troubleshooting-jobset-interruption]
  tags: [restart, node-failure]
  messages: [NodeNotReady, Kubelet stopped posting node status]
  standIns:
    - "the cloud provider and its hosts: GKE's labels, and a node's container killed and started"
    - "the bucket: a folder, served through the kernel's real FUSE"
    - "the trainer: its workers really meet at barriers, and checkpoint, but compute nothing"
  strictFindings: true
  lab:
    kind:
      workers: 1
      labels:
        worker-1: {cloud.google.com/gce-topology-host: host-a}
  params: {failures: 2}
  thresholds: {settle: 3s, overdue: 45s, hostFailures: 2}
  let:
    training: pods.filter(p, p.working)
    onBadHost: nodes.filter(n, n.labels["cloud.google.com/gce-topology-host"] == "host-a")

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/training-jobset.yaml", with: {gpus: 4}}
    - wait: size(training) == 2
  when:
    - cause: true
      repeat:
        times: $(params.failures)
        steps:
          - remember: {restarts: "jobsets[0].restarts"}
          - &hostFails {killNode: {labels: cloud.google.com/gce-topology-host=host-a, optional: true}}
          - wait: onBadHost.all(n, !n.ready)
          - startNode: {labels: cloud.google.com/gce-topology-host=host-a}
          - wait: jobsets[0].restarts > remembered.restarts && size(training) == 2

  symptom: {when: "jobsets[0].restarts >= params.failures && size(onBadHost) > 0", for: 1s}
  healthy: size(training) == 2
  findings:
    - &hostFailure {id: jobset-interrupted, cause: host-failure, where: finding.details.host == "host-a"}
    - {id: repeat-offender-host, cause: host-failure, subject: host/host-a}
  allow:
    - {id: gpu-admission-failed, cause: no-healthy-devices, reason: kubelet admits its old pods again before the device plugin is back}
  control:
    summary: The host does not fail.
  recovered: size(onBadHost) == 0 && size(training) == 2
  remedies:
    - use: quarantine-host
      outcome: cleared
      allow:
        - {id: jobset-interrupted, cause: drained, reason: the drain restarts the JobSet once more}
      then:
        - remember: {restarts: "jobsets[0].restarts"}
        - *hostFails
        - note: the host fails again, and restarts have stopped
          stays: {that: "jobsets[0].restarts == remembered.restarts && size(training) == 2", for: 10s}
  variants:
    - name: one-failure
      summary: One failure does not make a repeat offender.
      params: {failures: 1}
      findings: [*hostFailure]
      remedies:
        - {name: quarantine-too-soon, use: quarantine-host, target: {node: worker-1}, outcome: refused}
