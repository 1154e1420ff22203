# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: jobset-spot-preemption}
spec:
  summary: A spot node gets its notice and dies, and the JobSet on it restarts.
  story: |
    The provider taints the node, takes it away, and later brings it back. The Job fails
    once kubelet reports its pods dead, and JobSet restarts it from a checkpoint.
    Being on a spot node is no proof of a preemption: a crash there is still a crash.
    Only the arm topology-aware uses topology-aware scheduling. There Kueue evicts
    the JobSet once Kubernetes deletes the dead node's pods, while its restart
    count is still 0. The restart is counted only when the node is back.
  sources: [https://github.com/google/skills/tree/71a750abb8901cee6238a4c720d4dd95a25e387b/skills/cloud/gke-ai-troubleshooting-jobset-interruption]
  tags: [restart, preemption, node-failure]
  messages: [impending-node-termination]
  standIns:
    - "the cloud provider: GKE's labels and taint, and a node's container killed and started"
    - "the bucket: a folder, served through the kernel's real FUSE"
    - "the trainer: its workers really meet at barriers, and checkpoint, but compute nothing"
  strictFindings: true
  lab:
    kind:
      workers: 2
      labels:
        worker-1: {provisioning: spot, cloud.google.com/gke-spot: "true"}
        worker-2: {provisioning: on-demand}
  params: {provisioning: spot, notice: true, topology: false, patience: 300}
  thresholds: {settle: 3s, overdue: 45s}
  let:
    training: pods.filter(p, p.working)
    resumed: size(training) == 2 && training.all(p, p.log.contains("resumed from the checkpoint"))
    interrupted: jobsets[0].restarts > 0 || workloads.exists(w, w.evictions > 0)

  given:
    - {if: "!params.topology", apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8, provisioning: $(params.provisioning)}}}
    - {if: params.topology, apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8, provisioning: $(params.provisioning), topology: $(arm.id)}}}
    - apply: {file: "builtin:workloads/training-jobset.yaml", with: {gpus: 4, patience: $(params.patience)}}
    - wait: size(training) == 2
  when:
    - {cause: true, if: params.notice, markNode: {node: worker-1, taint: cloud.google.com/impending-node-termination}}
    - {cause: true, killNode: {node: worker-1}}
    - {cause: true, wait: 'nodes.exists(n, !n.ready)'}
    - {cause: true, if: params.topology, wait: 'workloads[0].evictions > 0 && jobsets[0].restarts == 0'}
    - {cause: true, startNode: {node: worker-1}}
    - {cause: true, markNode: {node: worker-1, remove: [cloud.google.com/impending-node-termination]}}

  symptom: {when: interrupted, for: 1s}
  healthy: size(training) == 2
  findings:
    - {id: jobset-interrupted, cause: spot-preemption, confidence: confirmed, where: finding.details.node == "$(nodes.worker-1)"}
  allow:
    - {id: gpu-admission-failed, cause: no-healthy-devices, reason: kubelet admits its old pods again before the device plugin is back}
  then:
    - {wait: resumed, note: the JobSet resumes from its checkpoint}
  control:
    summary: The spot node is left alone.
  variants:
    - name: no-notice
      summary: The node dies unannounced, so a preemption is only likely.
      params: {notice: false}
      findings: [{id: jobset-interrupted, cause: spot-preemption, confidence: likely}]
    - name: crash
      summary: A worker crashes, on a spot node that is well.
      when:
        - exec: {pods: "app=train,batch.kubernetes.io/job-completion-index=1", run: 'kill -ABRT $(cat /proc/1/task/1/children)'}
      findings: [{id: jobset-interrupted, cause: application-error}]
      allow: []
    - name: topology-aware
      summary: With topology-aware scheduling, Kueue evicts the JobSet.
      params: {topology: true, patience: 2}
      findings: [{id: jobset-interrupted, cause: spot-preemption, confidence: confirmed, where: finding.details.eviction == "NodeFailures"}]
  preventions:
    - name: on-demand
      summary: The queue's flavor takes on-demand nodes. The spot node dies all the same.
      params: {provisioning: on-demand}
