# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-restart-crash}
spec:
  summary: Kueue can crash at each start, for as long as a topology-aware job with limits and no requests is admitted.
  story: |
    Kueue takes a container's limits for its missing requests, but not when it fills its
    cache from the Workloads that were admitted before it started. For such a pod, v0.19.0
    then holds nil in place of an empty list of requests, and panics as it adds up the use
    of a node. Its webhooks are down with it. The job runs well until then, so any upgrade
    or move of Kueue's pod can set this off. Wedge's search found it. A clean-up in v0.19.1
    ended it (Kueue pull request 13338), as one in v0.18.5 did for v0.18.4.
    The same panic is in v0.17.8.
  sources: [https://github.com/kubernetes-sigs/kueue/pull/13338, https://github.com/kubernetes-sigs/kueue/blob/v0.19.0/pkg/resources/factory.go]
  tags: [topology, upgrade, crash]
  messages: [invalid memory address or nil pointer dereference, workload.(*TopologyDomainRequests).TotalRequests]
  strictFindings: true
  lab:
    kind: {kwok: {}, versions: {kueue: v0.19.0}}
  affects: {kueue: "v0.17.8 || v0.18.4 || v0.19.0"}
  params: {requests: false}
  let:
    kueue: controllers().filter(c, c.name == "kueue")

  given:
    - addNode: {name: $(arm.id)-1}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8, topology: $(arm.id)}}
    - if: "!params.requests"
      apply:
        objects:
          - &job
            apiVersion: batch/v1
            kind: Job
            metadata: {name: train, labels: {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              template:
                metadata: &oneHost {annotations: {kueue.x-k8s.io/podset-required-topology: kubernetes.io/hostname}}
                spec:
                  restartPolicy: Never
                  containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 8}}}]
    - if: params.requests
      apply:
        objects:
          - <<: *job
            spec:
              template:
                metadata: *oneHost
                spec:
                  restartPolicy: Never
                  containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 8}, requests: {nvidia.com/gpu: 8}}}]
    - wait: pods.exists(p, p.ready)
  when:
    # Each start is one chance. The step is optional, since a Kueue that crashes may not come back.
    - repeat: {times: 3, steps: [{restartController: kueue, optional: true}]}

  symptom: {when: 'kueue.exists(c, c.panics.exists(p, p.contains("TopologyDomainRequests")))', for: 3s, within: 15s, absentFor: 10s}
  healthy: pods.exists(p, p.ready) && workloads.exists(w, w.admitted) && kueue.exists(c, size(c.panics) == 0)
  then:
    - note: the panic ends the process
      wait: kueue.exists(c, 2 in c.exitCodes)
  control:
    summary: The job states its requests too, which is the way to keep the crash away.
    params: {requests: true}
