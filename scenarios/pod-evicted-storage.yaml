# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: pod-evicted-storage}
spec:
  summary: A job's cache outgrows its limit of ephemeral storage, and kubelet evicts the pod.
  story: |
    Whatever a container writes outside its volumes counts towards its `ephemeral-storage`
    limit. The limit is no quota: every write succeeds, and the program sees no error.
    Kubelet measures the use now and then, and evicts the pod, however empty the disk is.
  sources:
    - https://github.com/substratusai/runbooks/issues/246
    - https://kubernetes.io/docs/concepts/storage/ephemeral-storage/
  tags: [eviction, storage, kubelet]
  messages: [ephemeral local storage usage exceeds the total limit of containers, exceeded its local ephemeral storage limit]
  standIns:
    - "the cache: 16 MiB of zeros, against a limit of 8 MiB"
    - "the trainer: it computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {cache: /var/tmp}

  given:
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train}
            spec:
              backoffLimit: 0
              template:
                metadata:
                  labels: {app: train}
                spec:
                  restartPolicy: Never
                  terminationGracePeriodSeconds: 2
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [wedge-agent, train]
                      resources:
                        limits: {ephemeral-storage: 8Mi}
                      volumeMounts: [{name: scratch, mountPath: /scratch}]
                  volumes: [{name: scratch, hostPath: {path: $(arm.scratch), type: DirectoryOrCreate}}]
    - wait: pods.exists(p, p.working)
  when:
    - {cause: true, exec: {pods: app=train, run: head -c 16M /dev/zero >$(params.cache)/weights}}

  # The runtime measures every 10 s, and kubelet looks as often.
  symptom: {when: 'pods.exists(p, p.reason == "Evicted")', for: 3s, within: 45s}
  healthy: pods.exists(p, p.working)
  findings:
    - {id: pod-failed, cause: evicted, where: finding.evidence.contains("ephemeral")}

  control:
    summary: Nothing is cached.
  preventions:
    - name: cache-on-volume
      summary: The cache goes on a volume that the limit does not cover. An emptyDir would count.
      params: {cache: /scratch}
