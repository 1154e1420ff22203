# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# With --set quota=4 the claim is false, and the scenario fails.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: within-quota}
spec:
  summary: Usage never exceeds the quota, even when Kueue restarts with work waiting.
  # Kueue does not evict running work when an administrator lowers the quota, which is how the claim can be made false.
  params: {quota: 6}
  lab:
    kind: {workers: 1}
  let:
    queue: objects("ClusterQueue")[0]
  invariants:
    - name: usage-within-quota
      always: >-
        objects("ClusterQueue").all(q, q.?status.flavorsUsage.orValue([]).all(flavor,
          !quantity(flavor.resources[0].total).isGreaterThan(quantity(string(q.spec.resourceGroups[0].flavors[0].resources[0].nominalQuota)))))
    - name: usage-is-that-of-the-pods
      atRest: >-
        quantity(queue.status.flavorsUsage[0].resources[0].total).asInteger()
        == pods.filter(p, p.phase == "Running").map(p, p.gpus).sum()
      for: 3s
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 6}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 6}}
    - wait: pods.exists(p, p.working)
  when:
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: second, gpus: 2}}
    - {restartController: kueue, cause: true}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: $(params.quota)}}
    - pause: 2s
    - delete: {object: job/first}
  healthy: pods.exists(p, p.job == "second" && p.working)
