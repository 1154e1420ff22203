# yaml-language-server: $schema=../../scenarios/scenario.schema.json
# With --set backoffLimit=0 the claim is false, and the scenario fails.
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: full-disk}
spec:
  summary: A trainer's checkpoint volume is full for 8 s, and its Job resumes from the last checkpoint.
  standIns:
    - "the disk: a small tmpfs"
    - "the trainer: it really saves checkpoints, but computes nothing"
  lab:
    kind: {workers: 1}
  params: {backoffLimit: 6}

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
                  restartPolicy: OnFailure
                  terminationGracePeriodSeconds: 2
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [wedge-agent, train, --checkpoints, /checkpoints]
                      volumeMounts: [{name: checkpoints, mountPath: /checkpoints}]
                  volumes:
                    - {name: checkpoints, emptyDir: {medium: Memory, sizeLimit: 16Mi}}
    - wait: pods.exists(p, p.working && p.log.contains("finished step"))
  when:
    - cause: true
      fillDisk: {pods: app=train, path: /checkpoints}
      for: 8s

  invariants:
    - {name: job-does-not-fail, always: 'jobs.all(j, j.state != "Failed")'}
  healthy: {until: "pods.exists(p, p.working)", for: 6s}
  then:
    - note: the trainer crashed, and resumed from its checkpoint
      wait: pods.exists(p, p.containers[0].restarts > 0 && p.log.contains("resumed from the checkpoint"))
