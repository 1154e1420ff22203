# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-flavor-outranked}
spec:
  summary: Kueue prefers a full flavor in which it can preempt nothing, and a job waits although another flavor has room.
  story: |
    With `preference: PreemptionOverBorrowing`, Kueue v0.19.0 ranks flavors first by how
    far up the tree of cohorts their quota would come from. The team's own flavor is
    full, and it may not borrow more, but a sibling's idle quota makes that flavor look
    near. The spare flavor is lent by the root, and so loses, though the job fits it
    (Kueue issue 13607).
  sources: [https://github.com/kubernetes-sigs/kueue/issues/13607]
  tags: [quota, pending, preemption]
  messages: [insufficient unused quota]
  strictFindings: true
  lab:
    kind: {kwok: {}, versions: {kueue: v0.19.0}}
  affects: {kueue: "< v0.18.5 || v0.19.0"} # fixed in v0.18.5 and v0.19.1
  params: {preference: PreemptionOverBorrowing}
  let:
    secondRuns: pods.exists(p, p.job == "second" && p.ready)

  given:
    - addNode: {name: $(arm.id)-1, labels: {tier: own}}
    - addNode: {name: $(arm.id)-2, labels: {tier: spare}}
    - apply:
        objects:
          - {apiVersion: &kueue kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: $(arm.id)-own}, spec: {nodeLabels: {node-pool: $(arm.id), tier: own}}}
          - {apiVersion: *kueue, kind: ResourceFlavor, metadata: {name: $(arm.id)-spare}, spec: {nodeLabels: {node-pool: $(arm.id), tier: spare}}}
          - apiVersion: *kueue
            kind: Cohort
            metadata: {name: $(arm.id)-root}
            spec:
              resourceGroups:
                - coveredResources: [nvidia.com/gpu]
                  flavors: [{name: $(arm.id)-spare, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]
          - {apiVersion: *kueue, kind: Cohort, metadata: {name: $(arm.id)-research}, spec: {parentName: $(arm.id)-root}}
          - apiVersion: *kueue
            kind: ClusterQueue
            metadata: {name: $(arm.id)-sibling}
            spec:
              cohortName: $(arm.id)-research
              resourceGroups:
                - coveredResources: [nvidia.com/gpu]
                  flavors: [{name: $(arm.id)-own, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]
          - apiVersion: *kueue
            kind: ClusterQueue
            metadata: {name: $(arm.id)}
            spec:
              namespaceSelector: {}
              cohortName: $(arm.id)-research
              flavorFungibility: {whenCanBorrow: TryNextFlavor, whenCanPreempt: TryNextFlavor, preference: $(params.preference)}
              preemption: {withinClusterQueue: LowerPriority}
              resourceGroups:
                - coveredResources: [nvidia.com/gpu]
                  flavors:
                    - {name: $(arm.id)-own, resources: [{name: nvidia.com/gpu, nominalQuota: 8, borrowingLimit: 0}]}
                    - {name: $(arm.id)-spare, resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}
          - {apiVersion: *kueue, kind: LocalQueue, metadata: {name: team-a}, spec: {clusterQueue: $(arm.id)}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 8}}
    - wait: pods.exists(p, p.ready)
  when:
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: second, gpus: 8}}

  symptom: {when: 'workloads.exists(w, w.owner == "second" && w.waiting)', for: 5s, within: 20s}
  healthy: secondRuns
  then:
    - note: Kueue's reason is about the full flavor
      wait: workloads.exists(w, w.object().?status.?conditions.orValue([]).exists(c, c.message.matches("insufficient unused quota .*-own")))
  control:
    summary: The queue prefers borrowing, which is the default.
    params: {preference: BorrowingOverPreemption}
  recovered: {until: secondRuns, within: 20s}
  remedies:
    - name: prefer-borrowing
      risk: low
      steps: [patch: {object: clusterqueue/$(arm.id), merge: {spec: {flavorFungibility: {preference: BorrowingOverPreemption}}}}]
      outcome: cleared
