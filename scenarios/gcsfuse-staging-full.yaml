# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gcsfuse-staging-full}
spec:
  summary: A checkpoint outgrows gcsfuse's staging folder, and a truncated one replaces the last good one.
  story: |
    gcsfuse streams only a new file. One that is overwritten is first staged whole under
    `--temp-dir`. When that is full the write fails with ENOSPC, although the bucket has
    room and `df` on the mount says so. The close then uploads what was staged, over the
    object that was there.
  sources: [https://github.com/GoogleCloudPlatform/gcsfuse/issues/77]
  tags: [storage, checkpoint]
  messages: [No space left on device]
  standIns:
    - "the bucket: fake-gcs-server"
    - "the trainer: a shell script that copies random bytes"
    - "the staging disk: a tmpfs of 4 MiB"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {size: 6M, file: checkpoint}
  let:
    trainer: pods.filter(p, p.name == "train" && p.ready)

  given:
    - apply: builtin:workloads/bucket-server.yaml
    - apply:
        file: builtin:workloads/gcsfuse-pod.yaml
        with:
          name: train
          staging: 4Mi
          script: |
            save() { head -c "$1" /dev/urandom >/tmp/model && cp /tmp/model "/gcs/out/$2"; }
            save 1M checkpoint && echo "saved the first checkpoint"
            until [ -e /tmp/again ]; do sleep 0.2; done
            save $(params.size) $(params.file) && echo "saved the second checkpoint"
            sleep infinity
    - wait: trainer.exists(p, p.log.contains("saved the first checkpoint"))
  when:
    - exec: {pods: app=train, run: touch /tmp/again}

  symptom: {when: 'trainer.exists(p, p.log.matches("cp: .* No space left on device"))', for: 3s, absentFor: 8s}
  healthy: trainer.exists(p, p.log.contains("saved the second checkpoint"))
  then:
    - note: the bucket has neither checkpoint, but the 4 MiB that were staged
      exec: {pods: app=bucket, run: bucket-cat out/checkpoint | wc -c, output: '^4194304\n$'}

  control:
    summary: The second checkpoint fits in the staging folder.
    params: {size: 2M}
  preventions:
    - name: new-name
      summary: Each checkpoint is a new file, which is streamed and needs no staging.
      params: {file: checkpoint-2}
      then:
        - note: the bucket has all 6 MiB
          exec: {pods: app=bucket, run: bucket-cat out/checkpoint-2 | wc -c, output: '^6291456\n$'}
