# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: queue-backlog}
spec:
  summary: One tenant floods a shared ClusterQueue, and another's job waits behind it all.
  story: |
    Kueue admits in order of arrival, so a late job waits for the whole flood. With
    admission fair sharing it is next in line as soon as GPUs come free. That does
    nothing for the tenant whose own jobs are the load.
  sources: [https://github.com/cisagov/thorium/blob/3816a77259581499d1a4074379d2107b8de87e21/api/docs/src/admins/common_issues/jobs_stuck_at_created.md]
  tags: [queueing, quota, pending]
  messages: [insufficient unused quota]
  standIns:
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {admission: NoAdmissionFairSharing}
  thresholds: {queued: 12s}
  let:
    guestRuns: pods.exists(p, p.job == "guest" && p.working)
    floodWaiting: workloads.filter(w, w.queue == "team-a" && !w.admitted && !w.finished)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8, admission: $(params.admission)}}
    - apply:
        objects:
          - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team-b}, spec: {clusterQueue: $(arm.id)}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 8}}
    - wait: pods.exists(p, p.working)
  when:
    - {cause: true, apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: flood-1, gpus: 8}}}
    - {cause: true, apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: flood-2, gpus: 8}}}
    - {cause: true, apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: flood-3, gpus: 8}}}
    - {cause: true, note: "the flood is in the queue, clearly first", wait: 'size(floodWaiting.filter(w, w.age > duration("2s"))) == 3'}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: guest, queue: team-b, gpus: 8}}
    - wait: workloads.exists(w, w.owner == "guest")
    - {delete: {object: job/first}, note: "the running job ends, and frees the GPUs"}

  symptom:
    when: workloads.exists(w, w.owner == "guest" && !w.admitted) && workloads.exists(w, w.owner.startsWith("flood") && w.admitted)
    for: 5s
  healthy: guestRuns
  findings:
    - {id: queue-backlog, cause: other-tenants, subject: localqueue/*/team-b}
    - &ownLoad {id: queue-backlog, cause: own-jobs, subject: localqueue/*/team-a}
  control:
    summary: "No flood: the second tenant's job is next."
  preventions:
    - name: fair-sharing
      summary: Kueue's admission fair sharing.
      params: {admission: UsageBasedAdmissionFairSharing}
      setup:
        - configureKueue:
            featureGates: {AdmissionFairSharing: true}
            config: {admissionFairSharing: {usageHalfLifeTime: 1m, usageSamplingInterval: 1s}}
      findings: [*ownLoad]
      then:
        - {wait: size(floodWaiting) == 3, note: "it has not helped the flooder, whose three jobs still wait"}
