# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: pod-crash-loop}
spec:
  summary: A trainer is killed while it saves a checkpoint, and then crashes on that file at every start.
  story: |
    A program that writes its checkpoint in place leaves half a file if it is killed
    meanwhile. Each restart reads that file and exits, and kubelet waits twice as long
    before the next, up to five minutes. The Job counts as active all the while.
  sources: [https://github.com/petuum/adaptdl/issues/70]
  tags: [restart, training, kubelet]
  messages: [CrashLoopBackOff, Back-off restarting failed container]
  standIns:
    - "the interrupted save: a step empties the checkpoint of a stopped trainer"
    - "the trainer: it really saves checkpoints, but computes nothing"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {pending: 5s}
  let:
    trains: pods.exists(p, p.working && p.containers.exists(c, c.name == "main" && c.running && c.restarts > 0))

  given:
    - apply:
        objects:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: train}
            spec:
              backoffLimit: 20
              template:
                metadata:
                  labels: {app: train}
                spec:
                  restartPolicy: OnFailure
                  terminationGracePeriodSeconds: 1
                  containers:
                    - name: main
                      image: $(images.tools)
                      command: [wedge-agent, train, --checkpoints, /checkpoints]
                      volumeMounts: &mounts [{name: checkpoints, mountPath: /checkpoints}]
                    # Steps reach the volume through this one while the trainer is down.
                    - {name: shell, image: $(images.tools), command: [sleep, infinity], volumeMounts: *mounts}
                  volumes: [{name: checkpoints, emptyDir: {}}]
    - wait: pods.exists(p, p.working && p.log.contains("finished step"))
  when:
    - signal: {pods: app=train, container: main, signal: STOP}
    - {cause: true, exec: {pods: app=train, container: shell, run: truncate --size 0 /checkpoints/rank-0.ckpt}}
    - signal: {pods: app=train, container: main, signal: KILL}

  symptom:
    when: pods.exists(p, p.containers.exists(c, c.name == "main" && c.restarts > 0 && !c.running))
    for: 4s
    within: 25s
  healthy: trains && pods.exists(p, p.log.contains("resumed from the checkpoint"))
  findings:
    - {id: pod-cannot-start, cause: crash-loop, subject: pod/*/train-*}
  then:
    - note: the next start fails too
      wait: pods.exists(p, p.containers.exists(c, c.name == "main" && c.restarts > 1 && !c.running))

  control:
    summary: The trainer is killed between two saves, and resumes.
  recovered: {until: trains, for: 4s}
  remedies:
    - name: remove-checkpoint
      summary: The trainer starts from scratch when kubelet next tries.
      risk: medium
      steps: [exec: {pods: app=train, container: shell, run: rm /checkpoints/rank-0.ckpt}]
      outcome: cleared
