# The components of a kind lab, in the order in which they are installed.
# components.go explains the keys.

- name: devicePlugin
  title: NVIDIA's device plugin
  release: v0.20.2
  image: nvcr.io/nvidia/k8s-device-plugin
  module: github.com/NVIDIA/k8s-device-plugin
  main: /cmd/nvidia-device-plugin
  executable: /usr/bin/nvidia-device-plugin
  cgoLinkFlags: -extldflags=-Wl,--export-dynamic,--unresolved-symbols=ignore-in-object-files
  fixture: lab/device-plugin.yaml
  namespace: kube-system
  daemonSet: nvidia-device-plugin

- name: dra
  title: NVIDIA's DRA driver
  optional: true
  release: v0.4.1
  image: registry.k8s.io/dra-driver-nvidia/dra-driver-nvidia-gpu
  module: sigs.k8s.io/dra-driver-nvidia-gpu
  main: /cmd/gpu-kubelet-plugin
  executable: /usr/bin/gpu-kubelet-plugin
  cgoLinkFlags: -extldflags=-Wl,--export-dynamic,--unresolved-symbols=ignore-in-object-files
  fixture: lab/dra-driver.yaml
  namespace: kube-system
  daemonSet: nvidia-dra-driver

# JobSet and LeaderWorkerSet go before Kueue, which looks for their CRDs.
- name: jobset
  title: JobSet
  release: v0.12.0
  image: registry.k8s.io/jobset/jobset
  module: sigs.k8s.io/jobset
  executable: /manager
  kustomize: config/default
  namespace: jobset-system
  deployment: jobset-controller-manager
  accepts: |
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: probe, namespace: default}
    spec:
      replicatedJobs:
        - name: probe
          replicas: 1
          template:
            spec:
              template:
                spec:
                  restartPolicy: Never
                  containers: [{name: probe, image: probe}]

- name: lws
  title: LeaderWorkerSet
  optional: true
  release: v0.10.0
  image: registry.k8s.io/lws/lws
  module: sigs.k8s.io/lws
  main: /cmd
  executable: /manager
  kustomize: config/default
  namespace: lws-system
  deployment: lws-controller-manager
  accepts: |
    apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
    metadata: {name: probe, namespace: default}
    spec:
      leaderWorkerTemplate:
        workerTemplate:
          spec:
            containers: [{name: probe, image: probe}]

- name: kueue
  title: Kueue
  release: v0.19.2
  image: registry.k8s.io/kueue/kueue
  module: sigs.k8s.io/kueue
  main: /cmd/kueue
  executable: /manager
  kustomize: config/default
  namespace: kueue-system
  deployment: kueue-controller-manager
  accepts: |
    apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: probe}
    spec: {}

- name: kwok
  title: kwok
  optional: true
  release: v0.8.0
  image: registry.k8s.io/kwok/kwok
  module: sigs.k8s.io/kwok
  main: /cmd/kwok
  executable: /usr/local/bin/kwok
  fixture: lab/kwok.yaml
  namespace: kube-system
  deployment: kwok
