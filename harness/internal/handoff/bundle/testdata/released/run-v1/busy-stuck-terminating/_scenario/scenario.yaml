apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: busy-stuck-terminating}
spec:
  summary: A pod with a FUSE sidecar is suspended by Kueue, and never goes away.
  standIns:
    - 'the bucket and its daemon: a folder, served through the kernel''s real FUSE'
    - 'the containers'' programs: shell loops'
  lab:
    kind:
      workers: 1
      gpus: {model: H200, perNode: 8}
      versions:
        devicePlugin: v0.20.2
        jobset: v0.12.0
        kubernetes: v1.34.3
        kueue: v0.19.2
  thresholds: {overdue: 12s}
  let:
    working: pods.filter(p, p.working)
    stuck: pods.filter(p, p.overdueFor > duration("10s") && p.phase == "Failed")
  given:
    - apply:
        objects:
          - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: $(arm.id)}}
          - apiVersion: kueue.x-k8s.io/v1beta2
            kind: ClusterQueue
            metadata: {name: $(arm.id)}
            spec:
              namespaceSelector: {}
              resourceGroups:
                - coveredResources: [nvidia.com/gpu, cpu, memory]
                  flavors:
                    - name: $(arm.id)
                      resources:
                        - {name: nvidia.com/gpu, nominalQuota: 64}
                        - {name: cpu, nominalQuota: 8}
                        - {name: memory, nominalQuota: 8Gi}
          - apiVersion: kueue.x-k8s.io/v1beta2
            kind: LocalQueue
            metadata: {name: queue}
            spec: {clusterQueue: $(arm.id)}
    - apply:
        objects:
          - kind: Job
            apiVersion: batch/v1
            metadata: {name: busy, labels: {kueue.x-k8s.io/queue-name: queue}}
            spec:
              parallelism: 1
              completions: 1
              template:
                metadata: {labels: {app: busy}}
                spec:
                  volumes: [{name: b, emptyDir: {}}]
                  initContainers:
                    - name: fuse
                      image: $(images.tools)
                      command:
                        - bash
                        - -c
                        - mkdir -p /var/bucket/up /b/x; wedge-agent bucketfs /var/bucket /b/x & sleep infinity & wait
                      restartPolicy: Always
                      volumeMounts: [{name: b, mountPath: /b/x, mountPropagation: Bidirectional}]
                      startupProbe:
                        exec: {command: [test, -d, /b/x/up]}
                        timeoutSeconds: 5
                        periodSeconds: 1
                        failureThreshold: 60
                      lifecycle:
                        preStop:
                          exec:
                            command:
                              - sh
                              - -c
                              - for mp in /b/*/; do if [ -d "$mp" ]; then fusermount -u "$mp" || true; fi; done
                      securityContext: {privileged: true}
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [bash, -c, while echo working; do sleep 1; done]
                      volumeMounts: [{name: b, mountPath: /out}]
                  restartPolicy: Never
                  terminationGracePeriodSeconds: 3
              completionMode: Indexed
    - wait: size(working) == 1
  when:
    - {holdMountBusy: {pods: app=busy}, cause: true}
    - suspend: job/busy
  symptom:
    when: size(stuck) > 0 && nodes.exists(n, n.mounts.exists(m, m.state == "dead"))
    for: 5s
    within: 38s
    absentFor: 23s
  healthy: pods.all(p, p.working)
  findings:
    - {id: pod-stuck-terminating, cause: dead-fuse-mount}
  allow:
    - {id: pod-logs-unavailable, reason: kubelet removes a deleted pod's logs}
  control:
    summary: Nothing holds the mount open.
