apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: edit-verbs}
spec:
  summary: An administrator's edits reach any kind, namespace and subresource.
  lab:
    kind: {workers: 1}
  let:
    replicas: pods.filter(p, p.name.startsWith("replica") && !p.deleting)
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 1}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: train, gpus: 1}}
    - wait: pods.exists(p, p.working)
  when:
    - cause: true
      sequence:
        - apply:
            objects:
              - apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata: {name: notes.wedge.test}
                spec:
                  group: wedge.test
                  scope: Namespaced
                  names: {kind: Note, plural: notes}
                  versions:
                    - name: v1
                      served: true
                      storage: true
                      subresources: {status: {}}
                      schema:
                        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
              - {apiVersion: wedge.test/v1, kind: Note, metadata: {name: one}}
              - {apiVersion: wedge.test/v1, kind: Note, metadata: {name: two}}
              - {apiVersion: v1, kind: Namespace, metadata: {name: $(arm.id)-other}}
        - patch: {object: note/one, subresource: status, merge: {status: {read: true}}}
        - delete: {kind: notes, fields: metadata.name=two}
        - wait: objects("Note").map(n, n.?status.read.orValue(false)) == [true]

        - apply:
            namespace: $(arm.id)-other
            objects: [{apiVersion: wedge.test/v1, kind: Note, metadata: {name: one}}]
        - patch: {object: note/one, namespace: $(arm.id)-other, merge: {text: elsewhere}}
        - delete: {object: note/one, namespace: $(arm.id)-other}
        - stays: {that: 'objects("Note").map(n, has(n.text)) == [false]', for: 1s}

        - apply: manifests/replica.yaml
        - patch: {object: replicaset/replica, subresource: scale, merge: {spec: {replicas: 2}}}
        - wait: size(replicas) == 2
        - delete: {kind: replicasets, fields: metadata.name=replica, propagation: Orphan}
        - wait: size(objects("ReplicaSet")) == 0
        - stays: {that: size(replicas) == 2, for: 2s}
        - delete: {pods: app=replica}
        - wait: size(replicas) == 0

        - suspend: job/train
        - wait: jobs[0].suspended
        - resume: job/train
  healthy: pods.exists(p, p.job == "train" && p.working)
