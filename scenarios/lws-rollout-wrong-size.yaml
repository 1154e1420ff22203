# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: lws-rollout-wrong-size}
spec:
  summary: During a rollout that shrinks a LeaderWorkerSet's groups, an old group comes back with too few workers.
  story: |
    A rollout changes `size` from 3 to 2, and its partition keeps group 0 at the old
    revision. That group's leader is deleted. LeaderWorkerSet v0.10.0 rebuilds the group
    with the old pod template and the new size, so its leader expects two workers and
    gets one. The group counts as ready. Pull request 963, merged after v0.10.0, takes
    the size from the old revision too.
  sources: [https://github.com/kubernetes-sigs/lws/pull/963]
  tags: [upgrade, inference]
  standIns:
    - "the model's servers: shell loops that log their group's size, and do not wait for their peers"
  strictFindings: true
  lab:
    kind: {workers: 1, components: [lws]}
  let:
    serving: pods.filter(p, p.working)
    firstGroup: pods.filter(p, p.labels["leaderworkerset.sigs.k8s.io/group-index"] == "0")
    expectThree: firstGroup.filter(p, p.working && p.log.contains("in a group of 3"))

  given:
    - apply: {file: "builtin:workloads/inference-lws.yaml", with: {groups: 2, size: 3}}
    - wait: size(serving) == 6
    - remember: {before: "firstGroup.map(p, p.uid)"}
  when:
    - cause: true
      patch:
        object: leaderworkerset/serve
        merge: {spec: {leaderWorkerTemplate: {size: 2}, rolloutStrategy: {rollingUpdateConfiguration: {partition: 1}}}}
    - cause: true
      wait: size(pods) == 5 && size(serving.filter(p, p.log.contains("in a group of 2"))) == 2
    - delete: {object: pod/serve-0, propagation: Foreground}
    - wait: size(firstGroup) > 0 && firstGroup.all(p, !(p.uid in remembered.before))

  symptom: {when: 'size(firstGroup) == 2 && firstGroup.all(p, p.working) && size(expectThree) > 0', for: 5s, absentFor: 10s}
  healthy: size(expectThree) == 3
  then:
    - note: the LeaderWorkerSet calls both groups ready
      wait: objects("LeaderWorkerSet").exists(s, s.?status.?readyReplicas.orValue(0) == 2)

  control:
    summary: The leader is deleted with no rollout under way.
  recovered: size(pods) == 4 && size(serving.filter(p, p.log.contains("in a group of 2"))) == 4
  remedies:
    - name: finish-rollout
      summary: With the partition at 0, the broken group is rebuilt at the new revision.
      risk: medium
      steps:
        - patch: {object: leaderworkerset/serve, merge: {spec: {rolloutStrategy: {rollingUpdateConfiguration: {partition: 0}}}}}
      outcome: cleared
