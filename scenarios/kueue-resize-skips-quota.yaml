# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-resize-skips-quota}
spec:
  summary: A waiting Job whose parallelism is lowered is admitted for no pods, and then runs outside the quota or never starts.
  story: |
    One of the Job's two pods has finished, so its Workload has one reclaimable pod. When the
    parallelism is lowered to one, Kueue first changes the Workload's count, and only afterwards
    clears the reclaimable pod. In between, the scheduler sees one pod less one, which fits any
    queue. What follows depends on which write comes first. If the reclaimable pod is cleared
    first, the Job runs a pod outside the quota. If the admission is first, Kueue's webhook
    refuses to clear it, and the Job stays suspended. The symptom is what both have in common.
    Wedge's search found it, as a breach of pods-stay-within-admission.
  sources: [https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/controller/jobframework/reconciler.go]
  tags: [queueing, quota]
  messages: [Updated not matching Workload for suspended job]
  standIns:
    - "the jobs: they are given GPUs, but compute nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    train: workloads.filter(w, w.owner == "train")
    otherRuns: pods.exists(p, p.job == "other" && p.ready)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 4}}
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train, labels: {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              completionMode: Indexed
              completions: 2
              parallelism: 2
              template:
                spec:
                  restartPolicy: Never
                  terminationGracePeriodSeconds: 1
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [sh, -c, '[ "$JOB_COMPLETION_INDEX" = 0 ] || exec sleep infinity']
                      resources: {limits: {nvidia.com/gpu: 2}}
    - wait: train.exists(w, w.podSets[0].reclaimable == 1)
    - suspend: job/train
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: other, gpus: 4}}
    - wait: otherRuns
    - {patch: {object: job/train, workload: true, merge: {spec: {active: true}}}, note: the quota is taken by now}
    - wait: {until: 'train.exists(w, w.waiting)', for: 2s}
  when:
    - {cause: true, patch: {object: job/train, merge: {spec: {parallelism: 1}}}}

  symptom:
    when: otherRuns && train.exists(w, w.admitted && w.podSets[0].reserved == 0)
    for: 5s
    within: 20s
    expected: The Job train waits until the queue has two GPUs for its last pod.
  healthy: otherRuns && train.exists(w, w.waiting)
  control:
    summary: The parallelism stays.
