# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gpu-preemption-handoff}
spec:
  summary: Kueue preempts a job that cannot die, and the preemptor never gets its GPUs.
  story: |
    The victim is blocked on a hung mount when Kueue preempts it. Kueue frees quota as
    soon as the Job has no active pods, and terminating ones do not count. So the
    preemptor is admitted, and its pod finds no node. A pod that is bound straight
    to the node is rejected by kubelet. Kueue runs without topology-aware scheduling.
  sources: [https://kueue.sigs.k8s.io/docs/concepts/preemption/]
  tags: [preemption, gpu, stuck-terminating]
  messages: [UnexpectedAdmissionError, Insufficient nvidia.com/gpu]
  standIns:
    - "the bucket and its driver: a folder, served through the kernel's real FUSE"
    - "the trainer: it holds its GPUs and checkpoints, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {overdue: 20s}
  let:
    preemptorRuns: pods.exists(p, p.job == "urgent" && p.working)
    bystanders: pods.filter(p, p.name == "bystander")

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 6}}
    - apply: {file: "builtin:workloads/node-mount.yaml", with: {name: storage, node: $(nodes.worker-1)}}
    - apply: {file: "builtin:workloads/gpu-pod.yaml", with: {name: bystander, node: $(nodes.worker-1), gpus: 2}}
    - wait: size(pods.filter(p, p.ready)) == 2
    - apply: {file: "builtin:workloads/checkpointing-job.yaml", with: {name: victim, gpus: 6, mount: storage}}
    - wait: pods.exists(p, p.job == "victim" && p.working)
    - remember: {bystander: "bystanders[0].uid"}
  when:
    - {hangFuse: {pods: app=storage}, cause: true}
    - {wait: 'nodes[0].mounts.exists(m, m.state == "hung")', cause: true}
    - preempt: {name: urgent, queue: team-a, gpus: 6}
    - apply: {file: "builtin:workloads/gpu-pod.yaml", with: {name: direct, node: $(nodes.worker-1), gpus: 6}}
      cause: true

  symptom:
    when: >-
      workloads.exists(w, w.owner == "urgent" && w.admitted) && pods.exists(p, p.job == "urgent" && p.node == "")
      && size(nodes[0].unkillable) > 0
    for: 5s
  healthy: preemptorRuns && workloads.exists(w, w.owner == "victim" && "Preempted" in w.evictionReasons)
  findings:
    - {id: preemption-blocked, cause: victim-holds-gpus, subject: workload/*/job-urgent-*}
    - {id: gpu-admission-failed, cause: devices-in-use, subject: pod/*/direct}
    - {id: pod-stuck-terminating, cause: unkillable-process, subject: pod/*/victim-*}
  then:
    - note: Kueue has taken the victim's quota back
      wait: workloads.exists(w, w.owner == "victim" && !w.admitted && "Preempted" in w.evictionReasons)
    - note: kubelet has rejected the pod that was bound straight to the node
      wait: pods.exists(p, p.name == "direct" && p.reason == "UnexpectedAdmissionError")

  control:
    summary: The same preemption, of a victim that can die.
  recovered: preemptorRuns
  remedies:
    - use: abort-fuse
      summary: Release the victim.
      outcome: cleared
      allow:
        - {id: pod-stuck-terminating, cause: teardown-backoff, reason: the pod outlives its process by a moment}
        - {id: pod-stuck-terminating, cause: unknown, reason: "the process has woken, and is exiting"}
        - {id: pod-logs-unavailable, reason: kubelet removes the container before the pod}
      then:
        - note: the bystander has not restarted
          wait: bystanders.exists(p, p.uid == remembered.bystander && p.working && p.containers[0].restarts == 0)
