# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: lws-restart-missed}
spec:
  summary: A LeaderWorkerSet's worker is replaced, and the rest of its group is not restarted with it.
  story: |
    Under RecreateGroupOnPodRestart, v0.10.0 restarts a group if it finds one of its pods
    being deleted. It looks the pod up by name when its turn comes, so it misses one that
    has gone by then, or has been replaced. Here two groups each lose a worker at once,
    with no grace period, while the API server answers slowly. Even if the controller
    catches the first, it is still busy with it when the second has gone.
    Pull request 999, merged after v0.10.0, remembers which pod was deleted.
  sources: [https://github.com/kubernetes-sigs/lws/issues/998, https://github.com/kubernetes-sigs/lws/pull/999]
  tags: [restart, inference]
  messages: [RecreateGroupOnPodRestart]
  standIns:
    - "the model's servers: shell loops, which do not notice that a peer is new"
  strictFindings: true
  lab:
    kind: {workers: 1, components: [lws]}
  params: {force: true}
  let:
    serving: pods.filter(p, p.working)
    renewed: serving.filter(p, !(p.uid in remembered.before))
    # A worker's name is its leader's, and its index.
    staleLeaders: serving.filter(p, p.uid in remembered.before && renewed.exists(w, w.name == p.name + "-1"))

  given:
    - apply: {file: "builtin:workloads/inference-lws.yaml", with: {groups: 2, size: 2}}
    - wait: size(serving) == 4
    - remember: {before: "pods.map(p, p.uid)"}
  when:
    - {cause: true, slowAPIServer: 1s}
    - delete: {pods: leaderworkerset.sigs.k8s.io/worker-index=1, force: $(params.force)}

  symptom: {when: size(staleLeaders) > 0, for: 8s} # far longer than the controller lags
  healthy: size(renewed) == 4

  control:
    summary: The workers get their grace period, and the API server is quick. Both groups restart.
    params: {force: false}
  recovered: size(renewed) == 4
  remedies:
    - name: delete-leaders
      summary: Deleting a leader restarts its whole group.
      risk: medium
      before: [release: slowAPIServer]
      steps:
        - delete: {pods: leaderworkerset.sigs.k8s.io/worker-index=0, propagation: Foreground}
      outcome: cleared
