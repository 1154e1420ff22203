# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gcsfuse-rename-refused}
spec:
  summary: A checkpoint's folder cannot be renamed on gcsfuse, and the error blames open files.
  story: |
    Many libraries write into a temporary folder, and commit it with a rename. A flat
    bucket has no folders, so gcsfuse must copy and delete each object. It refuses to do
    that for more than `--rename-dir-limit` of them, which is 0 by default, and answers
    EMFILE. The limit on open files has nothing to do with it.
    Given gcsfuse's log, `wedge diagnose` reports bucket-write-refused.
  sources: [https://github.com/GoogleCloudPlatform/gcsfuse/issues/644]
  tags: [storage, checkpoint]
  messages: [Too many open files, too many objects to be renamed]
  standIns:
    - "the bucket: fake-gcs-server, with no hierarchical namespace"
    - "the trainer: a shell script that writes two small shards"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {commit: mv draft step-1, flags: ""}
  let:
    trainer: pods.filter(p, p.name == "train" && p.ready)

  given:
    - apply: builtin:workloads/bucket-server.yaml
    - apply:
        file: builtin:workloads/gcsfuse-pod.yaml
        with:
          name: train
          flags: $(params.flags)
          script: |
            cd /gcs/out && mkdir draft && echo a >draft/a && echo b >draft/b && echo "wrote the shards"
            until [ -e /tmp/commit ]; do sleep 0.2; done
            $(params.commit) && echo "committed the checkpoint"
            sleep infinity
    - wait: trainer.exists(p, p.log.contains("wrote the shards"))
  when:
    - exec: {pods: app=train, run: touch /tmp/commit}

  symptom: {when: 'trainer.exists(p, p.log.matches("mv: cannot move .* Too many open files"))', for: 3s, absentFor: 8s}
  healthy: trainer.exists(p, p.log.contains("committed the checkpoint"))
  then:
    - note: only gcsfuse's own log has the reason
      wait: trainer.exists(p, p.log.contains("too many objects to be renamed"))
    - note: the bucket has the draft, and no checkpoint
      exec: {pods: app=bucket, run: "bucket-cat out/draft/a && ! bucket-cat out/step-1/a"}

  control:
    summary: The checkpoint is committed with a marker file, and nothing is renamed.
    params: {commit: echo done >draft/complete}
  preventions:
    - name: rename-dir-limit
      summary: gcsfuse may rename a folder of up to 100 objects, one at a time.
      params: {flags: --rename-dir-limit=100}
      then:
        - note: the bucket has the whole checkpoint
          exec: {pods: app=bucket, run: "bucket-cat out/step-1/a && bucket-cat out/step-1/b", output: '^a\nb\n$'}
