# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: fuse-daemon-killed}
spec:
  summary: A FUSE daemon is killed inside a sidecar that keeps running, and only the workload's errors show it.
  story: |
    The daemon is a child of the sidecar's main process, so its death ends no container.
    The pod stays Ready with no restart, while every read of the mount fails. The main
    container would keep the dead mount even if the daemon came back, so the pod must go.
  sources: [https://github.com/GoogleCloudPlatform/gcs-fuse-csi-driver/issues/355]
  tags: [storage]
  messages: [Transport endpoint is not connected, "gcsfuse exited with error: signal: killed"]
  standIns:
    - "the bucket and gcsfuse: a folder, served through the kernel's real FUSE"
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    dead: nodes[0].mounts.filter(m, m.state == "dead")
    reads: pods.exists(p, p.working && p.log.contains("read ok") && !p.log.contains("not connected"))

  given:
    - apply:
        objects:
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: reader}
            spec:
              selector: {matchLabels: {app: reader}}
              template:
                metadata: {labels: {app: reader}}
                spec:
                  terminationGracePeriodSeconds: 3
                  initContainers:
                    - name: fuse
                      image: $(images.tools)
                      restartPolicy: Always
                      securityContext: {privileged: true}
                      command: [bash, -c, "echo data >/bucket/f; wedge-agent bucketfs /bucket /mnt/gcs & sleep infinity"]
                      startupProbe: {exec: {command: [test, -e, /mnt/gcs/f]}, periodSeconds: 1, failureThreshold: 60}
                      lifecycle: {preStop: {exec: {command: [fusermount, -uz, /mnt/gcs]}}}
                      volumeMounts:
                        - {name: gcs, mountPath: /mnt/gcs, mountPropagation: Bidirectional}
                        - {name: bucket, mountPath: /bucket}
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [bash, -c, "while true; do cat /data/f >/dev/null && echo read ok; sleep 1; done"]
                      volumeMounts: [{name: gcs, mountPath: /data}]
                  volumes:
                    - {name: gcs, emptyDir: {}}
                    - {name: bucket, hostPath: {path: $(arm.bucket), type: DirectoryOrCreate}}
    - wait: reads
  when:
    - {cause: true, crashFuse: {pods: app=reader}}

  symptom:
    when: >-
      size(dead) > 0 && pods.exists(p, p.ready && p.containers.all(c, c.running && c.restarts == 0) &&
      p.log.contains("Transport endpoint is not connected"))
    for: 4s
  healthy: reads
  findings:
    - {id: mount-dead, cause: dead-fuse-mount, subject: pod/*/reader-*}

  control:
    summary: The daemon lives.
  recovered: {until: reads && size(dead) == 0 && size(pods) == 1, within: 30s}
  remedies:
    - {name: recreate-pod, use: restart-pods, target: {pods: app=reader}, outcome: cleared}
