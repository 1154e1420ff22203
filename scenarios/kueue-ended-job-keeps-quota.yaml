# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-ended-job-keeps-quota}
spec:
  summary: A Workload that is deleted just as its Job ends never goes, and keeps its quota.
  story: |
    Kueue deals with a deleted Workload before it asks whether the Job has ended. It suspends
    the Job and clears its start time, which Kubernetes refuses for a Job that has ended.
    Kueue tries that for ever, and never removes the Workload's finalizer. The deletion must come
    before Kueue has seen the Job end, so Kueue is held up for a moment here.
    Wedge's search met it without that help, as a breach of held-quota-is-needed.
  sources: [https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/controller/jobframework/reconciler.go]
  tags: [queueing, quota, finalizer]
  messages: [Suspending job with deleted workload, startTime is required for finished job]
  standIns:
    - "the trainers: they ask for GPUs, and sleep"
    - "a busy Kueue: its process is stopped while the Job ends"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {deletedAtOnce: true}
  let:
    old: workloads.filter(w, w.owner == "train")
    nextRuns: pods.exists(p, p.job == "next" && p.ready) && size(old) == 0

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train, labels: &queued {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              template: &template
                spec:
                  restartPolicy: Never
                  terminationGracePeriodSeconds: 8
                  containers: [{name: main, image: $(images.tools), command: [sleep, infinity], resources: {limits: {nvidia.com/gpu: 8}}}]
    - wait: pods.exists(p, p.ready)
    - apply: {objects: [{apiVersion: batch/v1, kind: Job, metadata: {name: next, labels: *queued}, spec: {template: *template}}]}
  when:
    - {patch: {object: job/train, merge: {spec: {activeDeadlineSeconds: 1}}}, note: the Job runs out of time}
    # The Job controller needs Kueue's webhook to remove its own finalizer.
    - wait: pods.exists(p, p.deleting && !has(p.object().metadata.finalizers))
    - freezeController: kueue
    - wait: jobs.exists(j, j.state == "Failed")
    - {if: params.deletedAtOnce, delete: &workload {object: job/train, workload: true}}
    - release: freezeController
    - {if: "!params.deletedAtOnce", wait: 'old.exists(w, w.finished)'}
    - {if: "!params.deletedAtOnce", delete: *workload}

  symptom:
    when: '!lab().disturbed && old.exists(w, w.holdsQuota && has(w.object().metadata.deletionTimestamp))'
    for: 10s
    within: 25s
    expected: The deleted Workload goes away, and its quota goes to the Job that waits.
  healthy: nextRuns
  control:
    summary: The Workload is deleted after Kueue has seen the Job end.
    params: {deletedAtOnce: false}
  recovered: {until: nextRuns, within: 20s}
  remedies:
    - name: delete-the-job
      summary: Kueue lets go of a Workload whose Job has been deleted.
      risk: low
      steps: [delete: {object: job/train}]
      outcome: cleared
