# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: pod-unschedulable}
spec:
  summary: Fourteen GPUs are free, and a pod that needs eight finds no node.
  story: |
    Two nodes have 8 GPUs each, and a notebook holds one GPU on each. A pod's GPUs must
    all be on one node, and the scheduler moves nothing to make room. The variants are
    the other common reasons for which a pod stays Pending with no node.
  sources:
    - https://kubernetes.io/docs/tasks/debug/debug-application/debug-pods/#my-pod-stays-pending
    - https://kubernetes.io/docs/concepts/scheduling-eviction/resource-bin-packing/
  tags: [pending, gpu, kube-scheduler]
  messages:
    - Insufficient nvidia.com/gpu
    - FailedScheduling
    - node(s) were unschedulable
    - didn't match Pod's node affinity/selector
    - pod has unbound immediate PersistentVolumeClaims
  strictFindings: true
  lab:
    kind: {kwok: {}}
  params: {obstacle: notebook, accelerator: h200}
  thresholds: {pending: 5s}
  let:
    runs: pods.exists(p, p.name == "train" && p.ready)

  given:
    - addNode: {name: $(arm.id)-a, labels: {accelerator: h200}}
    - addNode: {name: $(arm.id)-b, labels: {accelerator: h200}}
    - apply: {file: "builtin:workloads/gpu-pod.yaml", with: {name: notebook-1, node: $(arm.id)-a, gpus: 1}}
    - wait: pods.exists(p, p.ready)
  when:
    - if: params.obstacle == "notebook"
      cause: true
      sequence:
        - apply: {file: "builtin:workloads/gpu-pod.yaml", with: {name: notebook-2, node: $(arm.id)-b, gpus: 1}}
        - wait: size(pods.filter(p, p.ready)) == 2
    - if: params.obstacle == "cordon"
      cause: true
      sequence:
        - patch: {object: node/$(arm.id)-a, merge: {spec: {unschedulable: true}}}
        - patch: {object: node/$(arm.id)-b, merge: {spec: {unschedulable: true}}}
        - wait: nodes.all(n, has(n.object().spec.taints))
    - apply:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata: {name: train}
            spec:
              nodeSelector: {accelerator: $(params.accelerator)}
              containers: &trainer
                - name: main
                  image: $(images.tools)
                  command: [wedge-agent, train]
                  resources:
                    limits: {nvidia.com/gpu: 8}

  symptom:
    when: pods.exists(p, p.name == "train" && p.node == "") && events.exists(e, e.about == "Pod/train" && e.reason == "FailedScheduling")
    for: 4s
    within: 20s
  healthy: runs
  findings:
    - {id: pod-unschedulable, cause: insufficient-resources, where: finding.evidence.contains("Insufficient nvidia.com/gpu")}

  control:
    summary: One node is empty.
  recovered: runs
  remedies:
    - name: pack-notebooks
      summary: Move the second notebook to the first one's node.
      risk: medium
      steps:
        - delete: {object: pod/notebook-2}
        - apply: {file: "builtin:workloads/gpu-pod.yaml", with: {name: notebook-3, node: $(arm.id)-a, gpus: 1}}
      outcome: cleared
  variants:
    - name: cordoned
      summary: Both nodes were cordoned, and forgotten.
      params: {obstacle: cordon}
      findings: [{id: pod-unschedulable, cause: taint}]
    - name: selector
      summary: The pod selects a model of GPU that no node has.
      params: {obstacle: none, accelerator: h100}
      findings: [{id: pod-unschedulable, cause: affinity}]
    - name: claim
      summary: The pod's claim names a storage class that does not exist.
      when:
        - cause: true
          apply:
            objects:
              - apiVersion: v1
                kind: PersistentVolumeClaim
                metadata: {name: dataset}
                spec: {storageClassName: retired, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
        - wait: events.exists(e, e.about == "PersistentVolumeClaim/dataset")
        - apply:
            objects:
              - apiVersion: v1
                kind: Pod
                metadata: {name: train}
                spec: {containers: *trainer, volumes: [{name: dataset, persistentVolumeClaim: {claimName: dataset}}]}
      findings: [{id: pod-unschedulable, cause: volume}]
