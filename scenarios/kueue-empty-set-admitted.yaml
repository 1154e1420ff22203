# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-empty-set-admitted}
spec:
  summary: A StatefulSet that was scaled to zero while it waited is admitted later, and holds GPUs with no pod.
  story: |
    When a StatefulSet is scaled to zero, Kueue puts its Workload on hold only if that has
    quota already. One that still waits stays in its queue. Once there is room it is admitted,
    and nothing looks at the StatefulSet again until it changes or Kueue restarts.
    Wedge's search found it, as a breach of restart-changes-nothing.
  sources:
    - https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/pkg/controller/jobs/statefulset/statefulset_reconciler.go
    - https://github.com/kubernetes-sigs/kueue/issues/12232
  tags: [queueing, quota]
  messages: [QuotaReserved]
  standIns:
    - "the trainer and the server: they hold their GPUs, but compute nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {scaledFirst: true}
  let:
    served: workloads.filter(w, w.name.startsWith("statefulset-"))
    released: size(pods) == 0 && size(served) == 1 && !served[0].holdsQuota && !served[0].waiting

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 8}}
    - wait: pods.exists(p, p.working)
    - apply:
        objects:
          - apiVersion: apps/v1
            kind: StatefulSet
            metadata: {name: serve, labels: {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              replicas: 1
              selector: {matchLabels: {app: serve}}
              template:
                metadata: {labels: {app: serve}}
                spec:
                  terminationGracePeriodSeconds: 1
                  containers: [{name: main, image: $(images.tools), command: [sleep, infinity], resources: {limits: {nvidia.com/gpu: 8}}}]
    - wait: served.exists(w, w.waiting) && size(pods) == 2
  when:
    - {if: params.scaledFirst, patch: &toZero {object: statefulset/serve, merge: {spec: {replicas: 0}}}}
    - {pause: 3s, note: Kueue has dealt with the StatefulSet}
    - delete: {object: job/first}
    - {if: "!params.scaledFirst", wait: 'pods.exists(p, p.name == "serve-0" && p.ready)'}
    - {if: "!params.scaledFirst", patch: *toZero}

  symptom:
    when: size(pods) == 0 && served.exists(w, w.holdsQuota)
    for: 10s
    within: 25s
    expected: The Workload of the StatefulSet is put on hold, and gets no quota.
  healthy: released
  control:
    summary: The StatefulSet is scaled to zero after it has been admitted.
    params: {scaledFirst: false}
  recovered: {until: released, within: 20s}
  remedies:
    - name: touch-the-set
      summary: Any edit of the StatefulSet has Kueue look at it again.
      risk: low
      steps: [patch: {object: statefulset/serve, merge: {metadata: {annotations: {example.com/seen: again}}}}]
      outcome: cleared
