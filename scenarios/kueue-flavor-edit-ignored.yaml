# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-flavor-edit-ignored}
spec:
  summary: An administrator takes a taint off a ResourceFlavor, and the job that it kept out goes on waiting.
  story: |
    Kueue sets aside a Workload that fits no flavor, until something changes. In v0.19.0,
    an edit of a flavor's taints, tolerations or labels does not count as a change (Kueue
    pull requests 13670 and 13734). The Workload still blames a taint that is gone.
  sources: [https://github.com/kubernetes-sigs/kueue/pull/13670, https://github.com/kubernetes-sigs/kueue/pull/13734]
  tags: [queueing, pending]
  messages: [untolerated taint ... in flavor]
  strictFindings: true
  lab:
    # Any change to the nodes of another arm's topology has Kueue try every queue again, which would hide the bug.
    kind: {kwok: {}, versions: {kueue: v0.19.0}, exclusive: true}
  affects: {kueue: "< v0.18.5 || v0.19.0"} # fixed in v0.18.5 and v0.19.1
  params: {submittedFirst: true}
  thresholds: {queued: 10s}
  let:
    training: pods.exists(p, p.ready)
    blamesTaint: workloads.exists(w, w.object().?status.?conditions.orValue([]).exists(c, c.message.contains("untolerated taint")))
    flavor: objects("ResourceFlavor").filter(f, objects("LocalQueue").exists(q, q.spec.clusterQueue == f.metadata.name))

  given:
    - addNode: {name: $(arm.id)-1}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - patch: {object: resourceflavor/$(arm.id), merge: {spec: {nodeTaints: [{key: reserved, effect: NoSchedule}]}}}
    - pause: 1s
  when:
    - {if: params.submittedFirst, apply: &job {file: "builtin:workloads/gpu-job.yaml", with: {name: train, gpus: 8}}}
    - {if: params.submittedFirst, wait: blamesTaint}
    - {pause: 3s, note: the retries that follow the creation of a queue are over}
    - patch: {object: resourceflavor/$(arm.id), merge: {spec: {nodeTaints: null}}}
    - pause: 1s
    - {if: "!params.submittedFirst", apply: *job}

  symptom: {when: 'blamesTaint && flavor.exists(f, !has(f.spec.nodeTaints))', for: 5s, within: 15s, absentFor: 10s}
  healthy: training
  findings:
    - {id: workload-not-started, cause: flavor-mismatch, confidence: confirmed}
  control:
    summary: The job is submitted after the edit.
    params: {submittedFirst: false}
  recovered: {until: training, within: 15s}
  remedies:
    - name: hold-and-release
      summary: Any edit of the ClusterQueue has Kueue try again. Holding it for a moment evicts nothing.
      risk: low
      steps:
        - patch: {object: clusterqueue/$(arm.id), merge: {spec: {stopPolicy: Hold}}}
        - patch: {object: clusterqueue/$(arm.id), merge: {spec: {stopPolicy: None}}}
      outcome: cleared
