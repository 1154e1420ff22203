# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: missing-volume}
spec:
  summary: A Job never starts, because something that it mounts does not exist.
  story: |
    The pod stays in ContainerCreating while kubelet retries a ConfigMap, a Secret or
    one of their keys. With a missing claim it is not even scheduled. To its owner
    each looks like a job that is waiting its turn.
  sources: [https://github.com/cisagov/thorium/blob/3816a77259581499d1a4074379d2107b8de87e21/api/docs/src/admins/common_issues/jobs_stuck_at_created.md]
  tags: [pending, storage, kubelet]
  messages: [MountVolume.SetUp failed for volume, references non-existent, persistentvolumeclaim ... not found]
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {missing: configmap}
  thresholds: {pending: 6s}

  given:
    - apply:
        objects:
          - &configmap {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {config.yaml: "epochs: 1"}}
          - &secret {apiVersion: v1, kind: Secret, metadata: {name: credentials}, stringData: {token: not-a-real-one}}
          - apiVersion: v1
            kind: PersistentVolume
            metadata: {name: $(arm.id)}
            spec:
              capacity: {storage: 1Mi}
              accessModes: [ReadWriteOnce]
              claimRef: {namespace: $(arm.id), name: dataset}
              hostPath: {path: $(arm.scratch), type: DirectoryOrCreate}
    - if: params.missing != "claim"
      apply:
        objects:
          - &claim
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {name: dataset}
            spec: {storageClassName: "", volumeName: $(arm.id), accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
  when:
    - {if: params.missing == "configmap", cause: true, delete: {object: configmap/settings}}
    - {if: params.missing == "secret", cause: true, delete: {object: secret/credentials}}
    - {if: params.missing == "key", cause: true, patch: {object: secret/credentials, merge: {data: {token: null}}}}
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: analyse}
            spec:
              template:
                spec:
                  restartPolicy: Never
                  terminationGracePeriodSeconds: 1
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [wedge-agent, train, --data, /settings/config.yaml]
                      volumeMounts:
                        - {name: settings, mountPath: /settings}
                        - {name: credentials, mountPath: /credentials}
                        - {name: dataset, mountPath: /dataset}
                  volumes:
                    - {name: settings, configMap: {name: settings}}
                    - {name: credentials, secret: {secretName: credentials, items: [{key: token, path: token}]}}
                    - {name: dataset, persistentVolumeClaim: {claimName: dataset}}

  symptom:
    when: >-
      pods.exists(p, p.phase == "Pending" && (
        events.exists(e, e.reason == "FailedMount" && e.message.matches("not found|non-existent")) ||
        has(p.object().status.conditions) && p.object().status.conditions.exists(c, has(c.message) && c.message.matches("persistentvolumeclaim .+ not found"))))
    for: 8s
  healthy: pods.exists(p, p.working)
  findings:
    - {id: volume-mount-failed, cause: missing-configmap, where: finding.details.object == "configmap/settings"}
  control:
    summary: Everything that the pod mounts exists.
    params: {missing: nothing}
  recovered: {until: "pods.exists(p, p.working)", within: 90s}
  remedies:
    - &supply
      name: supply-configmap
      risk: low
      steps: [{apply: {objects: [*configmap, *secret, *claim]}}]
      outcome: cleared
  variants:
    - name: secret
      params: {missing: secret}
      findings: [{id: volume-mount-failed, cause: missing-secret, where: finding.details.object == "secret/credentials"}]
    - name: key
      params: {missing: key}
      findings: [{id: volume-mount-failed, cause: missing-key, where: finding.details.object == "secret/credentials" && finding.details.key == "token"}]
      remedies: [{<<: *supply, name: supply-key}]
    - name: claim
      params: {missing: claim}
      findings: [{id: volume-mount-failed, cause: missing-claim, where: finding.details.object == "persistentvolumeclaim/dataset"}]
      remedies: [{<<: *supply, name: supply-claim}]
