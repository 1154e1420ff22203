# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-evicted-waits}
spec:
  summary: A Job starts more slowly than waitForPodsReady allows, so Kueue evicts it and makes it wait beside free GPUs.
  story: |
    Kueue evicts a Workload whose pods are not all ready in time, and holds it back for
    a minute, doubling at each try up to an hour. A Job that always needs
    longer, as when it loads a large model, never gets to run. From v0.19 this is on by
    default, with 30 minutes. Here the time-out is 5 s, and the Job needs 12 s.
    The cure is a time-out above the slowest start, as in the control.
  sources: [https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/site/content/en/docs/tasks/manage/setup_wait_for_pods_ready.md]
  tags: [eviction, pending]
  messages: [Exceeded the PodsReady timeout, EvictedDueToPodsReadyTimeout]
  standIns:
    - "the trainer: it sleeps in place of loading a model, and then prints a line for each step"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {pending: 8s}

  given:
    - {cause: true, configureKueue: {config: {waitForPodsReady: {timeout: 5s}}}}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
  when:
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train, labels: {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              template:
                spec:
                  restartPolicy: Never
                  terminationGracePeriodSeconds: 1
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [bash, -c, "sleep 12; touch /tmp/ready; while true; do echo step; sleep 0.5; done"]
                      readinessProbe: {exec: {command: [test, -e, /tmp/ready]}, periodSeconds: 1, timeoutSeconds: 5}
                      resources: {limits: {nvidia.com/gpu: 8}}

  symptom: {when: 'workloads.exists(w, w.evicted && !w.holdsQuota) && jobs.exists(j, j.suspended)', for: 5s, within: 25s}
  healthy: pods.exists(p, p.working)
  findings:
    - {id: workload-evicted, cause: pods-ready-timeout, confidence: confirmed}
  then:
    - note: Kueue has set a time before which it will not try again
      wait: workloads.exists(w, w.object().status.?requeueState.?requeueAt.hasValue())
  control:
    summary: The time-out is Kueue's default.
