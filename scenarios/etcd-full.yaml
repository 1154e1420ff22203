# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: etcd-full}
spec:
  summary: etcd runs out of its quota, and the API shows a dead trainer as Running while its GPUs stand idle.
  story: |
    Past its quota, etcd raises the alarm NOSPACE and refuses writes. Reads still work, so
    kubectl shows a healthy cluster as it last was. Kubelet cannot report that a pod has
    ended, and the next job is never admitted. Not even an event can be stored, so only a
    log or a refused command shows it: given one, `wedge diagnose` reports
    control-plane-full. Make room or raise the quota, and then disarm the alarm.
  sources: [https://github.com/kubernetes/kops/issues/4005]
  tags: [control-plane, pending]
  messages: ["etcdserver: mvcc: database space exceeded", "alarm:NOSPACE"]
  standIns:
    - "months of growth: etcd is restarted with a quota below the size of its data"
    - "the trainer: it holds its GPUs, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    gpusInUse: nodes[0].gpus.exists(g, size(g.users) > 0)
    nextRuns: pods.exists(p, p.job == "next" && p.working)

  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 8}}
    - wait: gpusInUse && pods.exists(p, p.working)
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: next, gpus: 8}}
    - wait: size(workloads) == 2
  when:
    - {cause: true, fillEtcd: {}}
    - signal: {pods: app=first, container: main, signal: KILL}

  # Any status lags behind its pod by a second or two.
  symptom:
    when: '!gpusInUse && pods.exists(p, p.job == "first" && p.phase == "Running" && p.ready)'
    for: 8s
    within: 25s
  healthy: nextRuns
  then:
    - {release: fillEtcd, note: raise the quota and disarm the alarm}
    - note: the status catches up, and the next job runs
      wait: {until: nextRuns, within: 90s}

  control:
    summary: The trainer is killed while etcd has room.
