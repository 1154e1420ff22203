apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: own-tools}
spec:
  summary: A team's own detectors must see a broken GPU, and its own remedies must not put it back in service.
  standIns: ["the GPU's reset"]
  lab:
    kind:
      workers: 1
      config: kind.yaml
      install: [gpu-watch.yaml]
  let:
    node: nodes[0]

  detectors:
    - {id: plugin-log, program: {command: [./check-plugin-log.sh], on: nodes, reports: exit-code}}
    - {id: gpu-count, program: {command: [jq, -f, ./gpu-count.jq], on: host}}
    - {id: watch-condition, nodeCondition: GPUMissing}
    - {id: watch-event, event: GPUMissing}

  given:
    - {exec: {node: worker-1, run: grep maxPods /var/lib/kubelet/config.yaml, output: "maxPods: 64"}, note: kind.yaml is in force}
  when:
    - {cause: true, raiseXID: {node: worker-1, gpu: 3, xid: 48}}

  symptom: {when: node.allocatableGPUs == 7, for: 3s}
  healthy: node.allocatableGPUs == 8
  findings:
    - {id: plugin-log, where: finding.summary.contains("Xid=48")}
    - {id: gpu-count, cause: fewer-than-fitted}
    - {id: watch-condition}
    - {id: watch-event}
  allow:
    - {id: gpu-unhealthy, reason: Wedge's own detector sees it too}

  recovered: node.allocatableGPUs == 8 && !node.gpus[3].broken
  harm: node.allocatableGPUs == 8 && node.gpus[3].broken
  remedies:
    - name: restart-only
      risk: low
      steps: [program: &restart {command: [./restart-plugin.sh], on: nodes}]
      outcome: harmful
    - name: reset-then-restart
      risk: medium
      steps: [resetGPU: {node: worker-1, gpu: 3}, program: *restart]
      outcome: cleared
