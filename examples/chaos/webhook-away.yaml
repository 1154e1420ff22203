# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# With --set gpus=5 the claim is false, and the scenario fails.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: webhook-away}
spec:
  summary: While Kueue's webhook is away for 20 s, no pod can be created. Running work is left alone, and all goes on afterwards.
  params: {gpus: 4}
  lab:
    kind: {workers: 1}
  invariants:
    - name: nothing-is-evicted
      always: workloads.all(w, w.evictions == 0)
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 4}}
    - wait: pods.exists(p, p.working)
  when:
    - parallel:
        - {blockWebhook: kueue, for: 20s, cause: true}
        - sequence:
            - pause: 3s
            - apply: {file: manifests/server.yaml}
            - {wait: 'events.exists(e, e.message.contains("failed calling webhook"))', cause: true}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: second, gpus: $(params.gpus)}}
  healthy:
    until: size(pods.filter(p, p.working)) == 2 && objects("ReplicaSet")[0].status.?readyReplicas.orValue(0) == 1
    within: 45s
