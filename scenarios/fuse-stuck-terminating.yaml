# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: fuse-stuck-terminating}
spec:
  summary: A suspended Job leaves pods that never go away, and their logs are lost.
  story: |
    Kueue admits an Indexed Job of two 8-GPU pods with topology-aware scheduling,
    then suspends and resumes it several times. Each pod's sidecar mounts a bucket
    through FUSE on an emptyDir, with Bidirectional propagation, and its preStop hook
    runs a plain `fusermount -u`. If anything holds the mount open, that fails and
    the daemon is killed while mounted. The dead mount stays on the node, and kubelet
    retries the volume's teardown for ever (Kubernetes issue 129550).
    The report does not say what kept its mount busy; an open descriptor is our guess.
    Each worker runs one pod, and one is enough: `--set workers=1`. The remedies and
    most variants have one, so that more of them run side by side.
  sources: [https://github.com/kubernetes/kubernetes/issues/129550]
  tags: [stuck-terminating, storage, kubelet]
  messages: [transport endpoint is not connected, unable to retrieve container logs]
  standIns:
    - "the bucket and gcsfuse: a folder, served through the kernel's real FUSE; the arm gcsfuse has the real one, and fake-gcs-server"
    - "the trainer: it reads and checkpoints, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: $(params.workers), gpus: {model: H200, perNode: 8}}
  params: {workers: 2, cycles: 3, unmount: -u, daemon: wedge-agent bucketfs, blocked: false}
  thresholds: {overdue: 12s}
  let:
    training: pods.filter(p, p.working)
    stuck: pods.filter(p, p.overdueFor > duration("10s") && p.phase == "Failed")
    deadMounts: nodes.map(n, n.mounts).flatten().filter(m, m.state == "dead")

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 128, topology: $(arm.id)}}
    - apply: {file: "builtin:workloads/fuse-training-job.yaml", with: {pods: $(params.workers), unmount: $(params.unmount), daemon: $(params.daemon)}}
    - wait: size(training) == params.workers
  when:
    - repeat:
        times: $(params.cycles)
        steps:
          - {holdMountBusy: {pods: app=train}, cause: true}
          - {if: params.blocked, hangFuse: {pods: app=train, only: write}}
          - {if: params.blocked, wait: size(training) == 0}
          - suspend: job/train
          - resume: job/train
          - wait: size(training) == params.workers

  symptom: {when: size(stuck) > 0, for: 5s}
  healthy: size(training) == params.workers && size(pods) == params.workers
  findings:
    - {id: pod-stuck-terminating, cause: dead-fuse-mount, confidence: confirmed, subject: pod/*/train-*}
    - id: pod-logs-unavailable
      cause: container-removed
      where: training.all(p, finding.summary.contains(p.name))
      within: 65s # kubelet removes the containers as they die, or else when it collects garbage, once a minute
  then:
    - note: stuck pods pile up beside those that run
      wait: size(stuck) == params.workers * params.cycles && size(training) == params.workers
    - note: both containers of each exited 137, and no finalizer holds it
      wait: size(stuck) > 0 && stuck.all(p, p.containers.all(c, c.exitCode == 137) && !has(p.object().metadata.finalizers))
    - note: the API answers "unable to retrieve container logs"
      wait: size(stuck) > 0 && stuck.all(p, p.logError.startsWith("unable to retrieve container logs"))
    - note: the run folder has those logs
      wait: size(stuck) > 0 && stuck.all(p, p.log.contains("finished step"))
    - note: Kueue itself evicted the Job each time
      wait: workloads.exists(w, w.evictions == params.cycles && w.object().status.admission.podSetAssignments.all(a, has(a.topologyAssignment)))

  control:
    summary: Suspended and resumed, with the mount not busy.
  variants:
    - name: sidecar-first
      summary: The trainer is blocked on the mount, so it outlives SIGKILL until the sidecar dies, as reported.
      params: {workers: 1, blocked: true, cycles: 1}
      then:
        # The stamps have whole seconds, and two that are a moment apart can differ by one.
        - note: the main container ends with the sidecar, and not the usual 2 s before it
          wait: size(stuck) == params.workers && stuck.all(p, p.containers[0].finishedAt - p.containers[1].finishedAt <= duration("1s"))
    - name: bindfs
      summary: Debian's bindfs is the sidecar's daemon.
      params: {workers: 1, daemon: bindfs, cycles: 1}
    - name: gcsfuse
      summary: The sidecar runs gcsfuse itself and then sleeps under bash, as reported.
      onRequest: true
      params: {cycles: 1}
      given:
        - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 128, topology: $(arm.id)}}
        - apply: builtin:workloads/bucket-server.yaml
        - apply: {file: "builtin:workloads/gcsfuse-training-job.yaml", with: {pods: $(params.workers), unmount: $(params.unmount)}}
        - wait: size(training) == params.workers
    - name: bindfs-crash
      summary: The daemon is killed outright, and the hook's `[ -d ]` skips its mount, lazy or not.
      params: {workers: 1, daemon: bindfs, cycles: 1, unmount: -uz}
      when:
        - crashFuse: {pods: app=train}
        - delete: {pods: app=train} # while they still run: the API removes an ended pod at once
      findings: [{id: pod-stuck-terminating, cause: dead-fuse-mount}]
      allow:
        - {id: pod-logs-unavailable, reason: the pods are stuck}
        - {id: mount-dead, cause: dead-fuse-mount, reason: between the two steps the mount is dead under a running pod}
      then: []
  recovered:
    until: size(pods) == params.workers && size(training) == params.workers && size(deadMounts) == 0
    within: 150s # kubelet backs off to 2m2s between teardowns
  remedies:
    - use: unmount-dead-fuse
      params: {workers: 1}
      before: &settled
        - wait: size(stuck) == params.workers * params.cycles && stuck.all(p, p.overdueFor > duration("13s"))
        - remember: {training: "training.map(p, p.uid)"}
      outcome: cleared
      allow:
        - {id: pod-stuck-terminating, cause: teardown-backoff, reason: the pods go only at kubelet's next retry}
      then: &untouched
        - note: the running pods are untouched
          wait: training.map(p, p.uid) == remembered.training && training.all(p, p.containers.all(c, c.restarts == 0))
        - note: the bucket's data is untouched
          exec: {node: worker-1, run: "cd $(arm.bucket) && cat in/data-* out/rank-0.ckpt", output: '^(training data\n){$(params.workers)}\d+\n$'}
    - name: unmount-live-fuse
      summary: The same remedy, aimed at the running pods, whose daemons are alive.
      use: unmount-dead-fuse
      target: {pods: app=train}
      params: {workers: 1, cycles: 1}
      before: *settled
      outcome: refused
      then: *untouched
    - use: force-delete
      summary: The objects go, and the dead mounts stay on the node.
      params: {workers: 1}
      before: *settled
      outcome: ineffective
      within: 20s
      because: size(pods) == params.workers && size(deadMounts) >= params.workers * params.cycles
  preventions:
    - name: lazy-unmount
      summary: The hook runs `fusermount -uz`.
      params: {unmount: -uz}
