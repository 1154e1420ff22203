# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: unkillable-mount}
spec:
  summary: A FUSE daemon stops answering, and a pod's process survives SIGKILL.
  story: |
    A node's FUSE daemon reads a request and never answers it. The trainer that sent
    it sleeps on after SIGKILL, in D state, so its pod never ends and keeps its GPUs.
    Aborting the connection frees it. A lazy unmount does not. Deleting the pod by
    force hides it, and kubelet gives the same GPUs to the next pod.
  sources: [https://docs.kernel.org/filesystems/fuse/fuse.html]
  tags: [stuck-terminating, storage, gpu]
  messages: [FailedKillPod, request_wait_answer]
  standIns:
    - "the bucket and its driver: a folder, served through the kernel's real FUSE"
    - "the trainer: it holds its GPUs and checkpoints, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {overdue: 20s}
  let:
    node: nodes[0]
    victims: pods.filter(p, p.job == "train")
    neighbourWorks: pods.exists(p, p.job == "neighbour" && p.working)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/node-mount.yaml", with: {name: storage, node: $(nodes.worker-1)}}
    - apply: {file: "builtin:workloads/node-mount.yaml", with: {name: other-storage, node: $(nodes.worker-1)}}
    - wait: size(pods.filter(p, p.ready)) == 2
    - apply: {file: "builtin:workloads/checkpointing-job.yaml", with: {name: train, gpus: 6, mount: storage}}
    - apply: {file: "builtin:workloads/checkpointing-job.yaml", with: {name: neighbour, gpus: 2, mount: other-storage}}
    - wait: size(pods.filter(p, p.job != "" && p.working)) == 2
  when:
    - {hangFuse: {pods: app=storage}, cause: true}
    - {wait: 'node.mounts.exists(m, m.state == "hung")', cause: true}
    - delete: {object: job/train}

  symptom: {when: 'victims.exists(p, p.deleting && node.unkillable.exists(t, t.podUID == p.uid))', for: 5s}
  healthy: size(victims) == 0 && neighbourWorks
  findings:
    - id: pod-stuck-terminating
      cause: unkillable-process
      confidence: confirmed
      where: >-
        node.unkillable.exists(t, string(t.pid) == finding.details.pid) && finding.details.wchan == "request_wait_answer"
        && finding.details.stack.contains("fuse") && finding.details.mount == "$(arm.scratch)/storage"
  then:
    - note: NVML still lists the process on its six GPUs
      wait: size(node.gpus.filter(g, victims[0].uid in g.users)) == 6

  control:
    summary: The Job is deleted while its mount answers.
  recovered: {until: size(victims) == 0 && size(node.unkillable) == 0, within: 45s}
  harm: node.gpus.exists(g, size(g.users.distinct()) > 1)
  remedies:
    - use: abort-fuse
      outcome: cleared
      allow: &ending
        - {id: pod-stuck-terminating, cause: teardown-backoff, reason: the pod outlives its process by a moment}
        - {id: pod-stuck-terminating, cause: unknown, reason: "the process has woken, and is exiting"}
        - {id: pod-logs-unavailable, reason: kubelet removes the container before the pod}
      then:
        - note: the neighbouring mount survives, and so does its user
          stays: {that: 'neighbourWorks && node.mounts.exists(m, m.path.endsWith("/other-storage") && m.state == "alive")', for: 6s}
    - use: lazy-unmount
      summary: The mount leaves the node's table, and the process waits on.
      outcome: ineffective
      within: 10s
      because: size(node.unkillable) > 0 && !node.mounts.exists(m, m.path.endsWith("/storage"))
    - use: force-delete
      summary: The next pod is given GPUs that the live process holds.
      after:
        - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: next, gpus: 6}}
      outcome: harmful
      findings:
        - {id: gpu-double-allocated, cause: force-deleted-holder, count: 6}
