# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: pod-out-of-memory}
spec:
  summary: A trainer goes over its memory limit once, and its whole Job fails.
  story: |
    The limit covers every process in the container, such as a data loader's workers.
    When they pass it, the kernel kills the trainer, which has no time to log anything.
    The container's status says OOMKilled. A Job that allows no retry then fails;
    one that restarts the container loses only the steps since its last checkpoint.
  sources: [https://kubernetes.io/docs/tasks/configure-pod-container/assign-memory-resource/#exceed-a-container-s-memory-limit]
  tags: [restart, memory, kubelet]
  messages: [OOMKilled, exit code 137, Memory cgroup out of memory]
  standIns:
    - "the data loader: processes in the container's cgroup that only take memory"
    - "the trainer: it really saves checkpoints, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {restartPolicy: Never, backoffLimit: 0}

  given:
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train}
            spec:
              backoffLimit: $(params.backoffLimit)
              template:
                metadata:
                  labels: {app: train}
                spec:
                  restartPolicy: $(params.restartPolicy)
                  terminationGracePeriodSeconds: 2
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [wedge-agent, train, --checkpoints, /checkpoints]
                      resources:
                        limits: {memory: 128Mi}
                      volumeMounts: [{name: checkpoints, mountPath: /checkpoints}]
                  volumes: [{name: checkpoints, emptyDir: {}}]
    - wait: pods.exists(p, p.working && p.log.contains("finished step"))
  when:
    - {cause: true, oomKill: {pods: app=train}}

  symptom:
    when: jobs.exists(j, j.state == "Failed") && pods.exists(p, p.containers.exists(c, c.exitCode == 137))
    for: 3s
    within: 20s
  healthy: pods.exists(p, p.working)
  findings: &killed
    - {id: pod-failed, cause: out-of-memory, subject: pod/*/train-*}

  control:
    summary: The container stays within its limit.
  preventions:
    - name: restart-from-checkpoint
      summary: The Job restarts the container. This helps with a rare peak, and not with a limit that is too low.
      params: {restartPolicy: OnFailure, backoffLimit: 3}
      findings: *killed
      then:
        - note: the trainer has resumed from its checkpoint
          wait: pods.exists(p, p.containers[0].restarts == 1 && p.log.contains("resumed from the checkpoint"))
