apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: thousand-nodes}
spec:
  summary: On a thousand nodes, a Job of a hundred pods is placed by topology, and outlives the loss of one pod.
  lab:
    kind: {kwok: {nodes: 1000}}
  invariants: [quota-is-never-exceeded, cluster-queue-status-adds-up]
  let:
    running: size(nodes) == 1000 && size(pods.filter(p, p.ready)) == 100
  given:
    - apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8000, topology: $(arm.id)}}
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train, labels: {kueue.x-k8s.io/queue-name: team-a}}
            spec:
              completions: 100
              parallelism: 100
              template:
                metadata: {labels: {app: train}}
                spec:
                  restartPolicy: Never
                  containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 8}}}]
    - wait: {until: running, within: 3m}
  when:
    - {cause: true, exitPods: {pods: app=train, count: 1, exitCode: 1}}
    - {cause: true, wait: 'pods.exists(p, p.ended)'}
  healthy: running
