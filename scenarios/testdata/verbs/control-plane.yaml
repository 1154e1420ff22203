apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: control-plane-verbs}
spec:
  summary: Each fault on the control plane takes effect, and is undone.
  lab:
    kind: {workers: 1, exclusive: true}
  let:
    webhookErrors: events.filter(e, e.reason == "FailedCreate" && e.message.contains("failed calling webhook"))
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 1}}
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: first, gpus: 1}}
    - wait: pods.exists(p, p.job == "first" && p.working)
  when:
    - cause: true
      sequence:
        - freezeController: kueue
        - signal: {pods: app=first, container: main, signal: KILL}
        - wait: pods.exists(p, p.phase == "Failed")
        - stays: {that: "workloads.exists(w, !w.finished)", for: 3s}
        - release: freezeController
        - wait: workloads.all(w, w.finished)

        - blockWebhook: kueue
        - apply: {file: manifests/replica.yaml}
          note: Kueue has no webhook for a ReplicaSet, but has one for its pods
        - wait: size(webhookErrors) > 0
        - release: blockWebhook
        - wait: pods.exists(p, p.name.startsWith("replica") && p.ready)

        - slowWebhook: {name: kueue, by: 2s}
        - patch: {object: replicaset/replica, merge: {spec: {replicas: 2}}}
        - stays: {that: 'size(pods.filter(p, p.name.startsWith("replica"))) == 1', for: 1500ms}
        - release: slowWebhook
        - wait: size(pods.filter(p, p.name.startsWith("replica") && p.ready)) == 2

        - slowAPIServer: 3s
        - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: late, gpus: 2}}
        - stays: {that: '!workloads.exists(w, w.owner == "late")', for: 2s}
        - release: slowAPIServer
        - wait: workloads.exists(w, w.owner == "late")
        - delete: {object: job/late}

        - killController: jobset
        - restartController: kueue

        - restartEtcd: {}
        - fillEtcd: {}
        - note: the API server refuses a write
          exec:
            node: worker-1
            run: kubectl --kubeconfig /etc/kubernetes/kubelet.conf annotate node $(nodes.worker-1) full=yes 2>&1 | grep "database space exceeded"
        - release: fillEtcd

        - parallel:
            - {stopAPIServer: {}, for: 5s}
            - note: the API server refuses a connection
              exec:
                node: worker-1
                run: timeout 20 sh -c 'until kubectl --kubeconfig /etc/kubernetes/kubelet.conf version 2>&1 | grep refused; do sleep 0.2; done'
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: last, gpus: 1}}
  healthy: {until: 'pods.exists(p, p.job == "last" && p.working)', within: 2m}
