# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: dra-driver-gone}
spec:
  summary: The DRA driver leaves a node before its pods do, and a deleted pod stays Terminating with its GPU.
  story: |
    Kubelet finishes a pod only once the DRA driver has released the pod's devices.
    An upgrade of the GPU driver first takes the DRA driver off the node, and then deletes
    the pods that use a GPU. Their processes end, but they stay, and no event says why.
    Kubernetes does this on purpose, so the order of the two steps is the operator's to get right.
  sources:
    - https://github.com/kubernetes/kubernetes/issues/129402
    - https://github.com/NVIDIA/k8s-driver-manager/issues/213
  tags: [stuck-terminating, upgrade]
  messages: [unprepare dynamic resources, DRA driver gpu.nvidia.com is not registered]
  standIns:
    - "the GPU's device file: it has the numbers of /dev/null"
    - "the trainer: a shell loop that logs its device file"
  strictFindings: true
  lab:
    kind: {workers: 1, components: [dra]}
  thresholds: {overdue: 8s}
  let:
    claims: objects("ResourceClaim")
    offered: objects("ResourceSlice").exists(s, s.spec.nodeName == nodes[0].name)
    released: size(pods) == 0 && size(claims) == 0

  given:
    - apply:
        objects:
          - apiVersion: resource.k8s.io/v1
            kind: ResourceClaimTemplate
            metadata: {name: one-gpu}
            spec:
              spec:
                devices:
                  requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]
          - apiVersion: v1
            kind: Pod
            metadata: {name: train}
            spec:
              terminationGracePeriodSeconds: 2
              resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
              containers:
                - name: main
                  image: $(images.tools)
                  command: [sh, -c, "trap exit TERM; while echo working on /dev/nvidia[0-9]*; do sleep 1; done"]
                  resources: {claims: [{name: gpu}]}
    - note: the driver has given the pod one GPU
      wait: pods.exists(p, p.working && p.log.matches("working on /dev/nvidia[0-7]\n"))
  when:
    - cause: true
      patch: {object: node/$(nodes.worker-1), merge: {metadata: {labels: {nvidia.com/dra-kubelet-plugin: "false"}}}}
    - cause: true
      note: kubelet withdraws the GPUs once the driver has been gone for 30 s
      wait: {until: "!offered", within: 90s}
    - delete: {object: pod/train}

  symptom:
    when: pods.exists(p, p.overdueFor > duration("0s")) && size(claims) == 1
    for: 8s
    within: 20s
  healthy: released
  findings:
    - {id: pod-stuck-terminating, cause: claim-not-released}

  control:
    summary: The pod is deleted while the driver runs.
  recovered: {until: released, within: 90s}
  remedies:
    - name: restore-driver
      summary: With the driver back, kubelet's next try releases the GPU.
      risk: low
      steps:
        - patch: {object: node/$(nodes.worker-1), merge: {metadata: {labels: {nvidia.com/dra-kubelet-plugin: null}}}}
      outcome: cleared
      allow:
        - {id: pod-stuck-terminating, cause: teardown-backoff, reason: the pod outlives its claim's release by a moment}
