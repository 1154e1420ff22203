# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: node-disk-pressure}
spec:
  summary: Something fills kubelet's disk, and kubelet evicts a pod that has written nothing.
  story: |
    When free space falls below its threshold, kubelet reports DiskPressure, takes no new
    pods, and evicts one pod after another until there is room. If no pod holds the space,
    that frees none, and only critical pods are left.
  sources: [https://github.com/sematic-ai/sematic/issues/853]
  tags: [eviction, storage, kubelet]
  messages: ["The node was low on resource: ephemeral-storage", "The node had condition: [DiskPressure]", KubeletHasDiskPressure]
  standIns:
    - "kubelet's disk: a tmpfs of 64 MiB, apart from the disk that has the images"
    - "the trainer: it computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {pending: 8s}
  let:
    pressure: nodes[0].object().status.conditions.exists(c, c.type == "DiskPressure" && c.status == "True")

  given:
    # A node's own disk is the host's, and kind turns eviction off. The node is restored when the arm ends.
    - note: kubelet gets a small disk of its own, and the default threshold
      exec:
        node: worker-1
        run: |
          set -e
          systemctl stop kubelet
          tar -C /var/lib/kubelet -cf /run/kubelet.tar config.yaml kubeadm-flags.env pki
          mount -t tmpfs -o size=64m,mode=755 tmpfs /var/lib/kubelet
          cd /var/lib/kubelet
          tar -xf /run/kubelet.tar
          sed -i -e 's/nodefs.available:.*/nodefs.available: 10%/' -e '/^evictionPressureTransitionPeriod:/d' config.yaml
          echo 'evictionPressureTransitionPeriod: 1s' >>config.yaml
          systemctl start kubelet
          grep nodefs.available config.yaml
        output: 10%
    - apply:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata: {name: train}
            spec: &pod
              nodeName: $(nodes.worker-1)
              terminationGracePeriodSeconds: 2
              containers: [{name: main, image: $(images.tools), command: [wedge-agent, train]}]
          # It also keeps the image in use, which kubelet could otherwise remove to make room.
          - {apiVersion: v1, kind: Pod, metadata: {name: critical}, spec: {<<: *pod, priorityClassName: system-node-critical}}
    - wait: nodes[0].ready && size(pods.filter(p, p.working)) == 2
  when:
    # With no byte left at all, kubelet stops the container and cannot finish the eviction.
    - {cause: true, exec: {node: worker-1, run: fallocate -l 60MiB /var/lib/kubelet/dump}}

  # Kubelet measures the disk every 10 to 15 s, and looks at the result every 10 s.
  symptom: {when: 'pressure && pods.exists(p, p.name == "train" && p.reason == "Evicted")', for: 3s, within: 45s}
  healthy: pods.exists(p, p.name == "train" && p.working)
  findings:
    - {id: node-not-ready, cause: pressure}
    - {id: pod-failed, cause: evicted, subject: pod/*/train}
  then:
    - note: the critical pod is spared
      wait: pods.exists(p, p.name == "critical" && p.working)

  control:
    summary: The disk has room.
  recovered: nodes[0].ready && !pressure
  remedies:
    - name: free-space
      summary: The node takes pods again. An evicted pod does not come back by itself.
      risk: low
      steps: [exec: {node: worker-1, run: rm /var/lib/kubelet/dump}]
      outcome: cleared
