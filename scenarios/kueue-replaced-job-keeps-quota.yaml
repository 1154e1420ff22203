# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-replaced-job-keeps-quota}
spec:
  summary: A Job that is replaced by one of the same name with no queue leaves its Workload holding quota.
  story: |
    Kueue lets go of a deleted Job's Workload when it looks the Job up by name and finds none.
    If a new Job has taken the name by then, and has no queue, Kueue ignores it, and the old
    Workload keeps its finalizer. Here the Job is replaced while a new Kueue waits to be the leader.
    Wedge's search met it with a JobSet and no crash, as a breach of held-quota-has-an-owner.
  sources: [https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/controller/jobframework/reconciler.go]
  tags: [queueing, quota, finalizer]
  standIns:
    - "the trainers: they hold their GPUs, but compute nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {newName: train}
  let:
    old: workloads.filter(w, w.owner == "train")
    nextRuns: pods.exists(p, p.job == "next" && p.ready) && size(old) == 0

  given:
    - note: as in Kueue's own manifests
      configureKueue: {config: {leaderElection: {leaderElect: true}}}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: train, gpus: 8}}
    - wait: pods.exists(p, p.working)
  when:
    - killController: kueue
    - delete: {object: job/train}
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: $(params.newName)}
            spec:
              template:
                spec:
                  restartPolicy: Never
                  terminationGracePeriodSeconds: 1
                  containers: [{name: main, image: $(images.tools), command: [sleep, infinity]}]
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: next, gpus: 8}}
    - {wait: 'workloads.exists(w, w.owner == "next")', note: only a leader makes Workloads}

  symptom:
    when: old.exists(w, w.holdsQuota && has(w.object().metadata.deletionTimestamp))
    # A new leader may put its first look at a Workload off by a lease of 15 s.
    for: 20s
    within: 30s
    expected: The deleted Job's Workload goes away, and its quota goes to the Job that waits.
  healthy: nextRuns
  control:
    summary: The new Job has another name.
    params: {newName: debug}
  recovered: {until: nextRuns, within: 20s}
  remedies:
    - name: delete-the-new-job
      summary: Kueue lets go of the Workload once no Job has the name.
      risk: high
      steps: [delete: {object: job/train}]
      outcome: cleared
