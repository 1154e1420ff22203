# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: bucket-unreachable}
spec:
  summary: The network to a bucket is cut, and a process that reads it through gcsfuse survives SIGKILL.
  story: |
    By default gcsfuse has no time-out, retries without limit, and ignores the kernel's
    interrupts. A process that lists a folder therefore waits in D state until the bucket
    answers, and its pod cannot end. The mount looks well, since statfs needs no network.
    Here gcsfuse runs outside the reader's pod; a sidecar would be killed with the pod, and
    so free the reader. The source describes the same hang in Azure's blobfuse.
  sources: [https://github.com/Azure/azure-storage-fuse/issues/261]
  tags: [stuck-terminating, storage, network]
  messages: [FailedKillPod, request_wait_answer]
  standIns:
    - "the bucket: fake-gcs-server"
    - "the node's storage driver: a pod that runs gcsfuse"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {ignoreInterrupts: true}
  thresholds: {overdue: 12s}
  let:
    readers: pods.filter(p, p.name == "reader")
    mounted: pods.exists(p, p.name == "driver" && p.ready)

  given:
    - apply: builtin:workloads/bucket-server.yaml
    - apply:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata: {name: driver, labels: {app: driver}}
            spec:
              terminationGracePeriodSeconds: 2
              containers:
                - name: gcsfuse
                  image: $(images.gcsfuse)
                  securityContext: {privileged: true}
                  command:
                    - bash
                    - -c
                    - |
                      until getent hosts bucket >/dev/null; do sleep 0.5; done
                      mkdir -p /mnt/gcs
                      exec gcsfuse --foreground --log-severity=warning --implicit-dirs --ignore-interrupts=$(params.ignoreInterrupts) training /mnt/gcs
                  startupProbe: {exec: {command: [test, -d, /mnt/gcs/in]}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 120}
                  lifecycle: {preStop: {exec: {command: [fusermount, -uz, /mnt/gcs]}}}
                  volumeMounts: [{name: mounts, mountPath: /mnt, mountPropagation: Bidirectional}]
              volumes: [{name: mounts, hostPath: {path: $(arm.scratch), type: DirectoryOrCreate}}]
    - wait: mounted
    - apply:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata: {name: reader}
            spec:
              terminationGracePeriodSeconds: 2
              containers:
                - name: main
                  image: $(images.tools)
                  command: [bash, -c, "while true; do ls /gcs; sleep 0.5; done"]
                  volumeMounts: [{name: gcs, mountPath: /gcs}]
              volumes: [{name: gcs, hostPath: {path: $(arm.scratch)/gcs}}]
    - wait: readers.exists(p, p.working && p.log.contains("in\nout"))
  when:
    - {cause: true, partition: {from: {pods: app=driver}, to: {service: bucket}}}
    - {cause: true, wait: "readers.exists(p, !p.working)"}
    - delete: {object: pod/reader}

  symptom: {when: "readers.exists(p, p.deleting && nodes[0].unkillable.exists(t, t.podUID == p.uid))", for: 5s}
  healthy: size(readers) == 0 && mounted
  findings:
    - {id: pod-stuck-terminating, cause: unkillable-process, confidence: confirmed, subject: pod/*/reader}
  then:
    - note: the mount still answers statfs
      wait: nodes[0].mounts.exists(m, m.path.endsWith("/gcs") && m.state == "alive")

  control:
    summary: The reader is deleted while the bucket answers.
  preventions:
    - name: obey-interrupts
      summary: With `--ignore-interrupts=false`, a signal cancels the request, and the reader can be killed.
      params: {ignoreInterrupts: false}
