# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# With --set urgentGPUs=9 the claim is false, and the scenario fails.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-killed}
spec:
  summary: Kueue is killed in the middle of a preemption, and finishes it when it is back.
  params: {urgentGPUs: 8}
  lab:
    kind: {workers: 1}
  invariants:
    - name: one-job-admitted
      always: size(workloads.filter(w, w.admitted)) <= 1
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 9}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: victim, gpus: 8}}
    - wait: pods.exists(p, p.job == "victim" && p.working)
  when:
    - killController: kueue
      cause: true
      trigger: workloads.exists(w, w.owner == "victim" && w.evictions > 0)
    - preempt: {name: urgent, queue: team-a, gpus: $(params.urgentGPUs)}
  healthy:
    until: pods.exists(p, p.job == "urgent" && p.working)
    within: 30s
