apiVersion: wedge/v1alpha1
kind: SearchSpace
metadata: {name: small-space}
spec:
  summary: Jobs come and go while an administrator taints their flavor, and takes the taint away.
  lab:
    kind: {kwok: {nodes: 1}}
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
  healthy: objects("ClusterQueue").exists(q, has(q.status))
  invariants: [no-wake-up-is-lost, cluster-queue-status-adds-up, restart-changes-nothing]
  length: 6
  operations:
    - name: submit
      creates: [job]
      with: {gpus: [1, 2]}
      steps: [apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: $(with.job), gpus: $(with.gpus)}}]
    - {name: finish, needs: [job], steps: [exitPods: {pods: app=$(with.job)}]}
    - name: edit-taints
      weight: 2
      with: {taints: [[], [{key: reserved, effect: NoSchedule}]]}
      steps: [patch: {object: resourceflavor/$(arm.id), merge: {spec: {nodeTaints: $(with.taints)}}}]
