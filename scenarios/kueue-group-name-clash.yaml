# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: kueue-group-name-clash}
spec:
  summary: A pod group shares its name with a running Job's Workload, which Kueue then finishes, so that the quota is given out twice.
  story: |
    When the last pod of a group has gone, Kueue finishes the Workload that has the
    group's name. Before v0.19.2 it does not ask whose Workload that is, nor whether it
    ever managed the pod (Kueue pull request 13960). The Job runs on, uncounted. Here the
    Job has a prebuilt Workload, since a name that a person chose is the likeliest to clash.
  sources: [https://github.com/kubernetes-sigs/kueue/pull/13960]
  tags: [quota]
  messages: [The workload's owner no longer exists, OwnerNotFound]
  strictFindings: true
  lab:
    kind: {kwok: {}, versions: {kueue: v0.19.0}}
  affects: {kueue: ">= v0.18.0, < v0.18.6 || >= v0.19.0, < v0.19.2"}
  params: {group: train}
  let:
    trainRuns: pods.exists(p, p.job == "train" && p.ready)

  given:
    - addNode: {name: $(arm.id)-1, gpus: 16}
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
    - apply:
        objects:
          - apiVersion: kueue.x-k8s.io/v1beta2
            kind: Workload
            metadata: {name: train}
            spec:
              queueName: team-a
              podSets:
                - name: main
                  count: 1
                  template: &template
                    spec:
                      restartPolicy: Never
                      containers:
                        # The two must match, so this spells out what the API would add to the Job alone.
                        - name: main
                          image: trainer
                          imagePullPolicy: IfNotPresent
                          terminationMessagePath: /dev/termination-log
                          terminationMessagePolicy: File
                          resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}
    - wait: workloads.exists(w, w.admitted)
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train, labels: {kueue.x-k8s.io/queue-name: team-a, kueue.x-k8s.io/prebuilt-workload-name: train}}
            spec: {template: *template}
    - wait: trainRuns
    - apply: {file: "builtin:workloads/gpu-job.yaml", with: {name: next, gpus: 8}}
    - wait: workloads.exists(w, w.owner == "next" && w.waiting)
  when:
    - apply:
        objects:
          - apiVersion: v1
            kind: Pod
            metadata:
              name: notebook
              labels: {kueue.x-k8s.io/pod-group-name: $(params.group)}
              annotations: {kueue.x-k8s.io/pod-group-total-count: "1"}
            spec: {restartPolicy: Never, containers: [{name: main, image: notebook}]}
    - wait: pods.exists(p, p.name == "notebook" && p.ready)
    - delete: {object: pod/notebook}

  symptom: {when: 'trainRuns && workloads.exists(w, w.name == "train" && w.finished)', for: 3s, within: 20s}
  healthy: trainRuns && workloads.exists(w, w.name == "train" && w.holdsQuota) && workloads.exists(w, w.owner == "next" && w.waiting)
  then:
    - note: sixteen GPUs are in use, under a quota of eight
      wait: pods.filter(p, p.ready).map(p, p.gpus).sum() == 16
  control:
    summary: The pod group has a name of its own.
    params: {group: notebook}
