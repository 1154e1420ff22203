# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-never-starts}
spec:
  summary: A ClusterQueue names a flavor that does not exist, and admits nothing, even to the flavor that does.
  story: |
    An administrator adds quota for new GPUs before their ResourceFlavor is there. The
    API takes the edit, and the whole ClusterQueue turns inactive. Jobs are accepted and
    stay suspended beside free GPUs. Only the ClusterQueue's status names the flavor.
  sources:
    - https://github.com/kubernetes-sigs/kueue/blob/v0.19.2/site/content/en/docs/tasks/troubleshooting/troubleshooting_queues.md
    - https://github.com/headlamp-k8s/plugins/issues/1191
  tags: [queueing, pending]
  messages: [ClusterQueue ... is inactive, FlavorNotFound, references missing ResourceFlavor]
  standIns:
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {pending: 8s}
  let:
    training: pods.exists(p, p.working)
    reasons: objects("LocalQueue").map(q, q.?status.?conditions.orValue([]).map(c, c.reason)).flatten()

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - wait: '"Ready" in reasons'
  when:
    - cause: true
      patch:
        object: clusterqueue/$(arm.id)
        merge:
          spec:
            resourceGroups:
              - coveredResources: [nvidia.com/gpu]
                flavors:
                  - {name: $(arm.id), resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}
                  - {name: $(arm.id)-new, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}
    - {cause: true, wait: '"ClusterQueueIsInactive" in reasons'}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: train, gpus: 8}}

  symptom: {when: 'workloads.exists(w, w.waiting) && jobs.exists(j, j.suspended)', for: 5s, within: 20s}
  healthy: training
  findings:
    # One is about the LocalQueue, and one about the Workload.
    - {id: workload-not-started, cause: queue-inactive, confidence: confirmed, count: 2}
  control:
    summary: The ClusterQueue is not edited.
  recovered: {until: training, within: 30s}
  remedies:
    - name: create-flavor
      risk: low
      steps:
        - apply:
            objects:
              - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: $(arm.id)-new}, spec: {nodeLabels: {node-pool: $(arm.id)}}}
      outcome: cleared
