# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gcsfuse-two-writers}
spec:
  summary: Two attempts of a job write one checkpoint through gcsfuse, and the newer one's is thrown away.
  story: |
    gcsfuse uploads a file on condition that its object has not changed since the file
    was opened. An old attempt that still runs saves its checkpoint while the new attempt
    is writing to the same name. Every write of the new attempt succeeds, and only its
    close fails, with ESTALE. A program that does not check its close sees no error.
    Given gcsfuse's log, `wedge diagnose` reports bucket-write-refused.
  sources: ["https://github.com/GoogleCloudPlatform/gcsfuse/blob/v3.11.2/docs/semantics.md#stale-file-handle-errors"]
  tags: [storage, checkpoint]
  messages: [Stale file handle]
  standIns:
    - "the bucket: fake-gcs-server"
    - "the trainers: scripts that write one line"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {file: checkpoint}
  let:
    newer: pods.filter(p, p.name == "new" && p.ready)

  given:
    - apply: builtin:workloads/bucket-server.yaml
    - apply:
        file: builtin:workloads/gcsfuse-pod.yaml
        with:
          name: new
          # Perl, because a shell closes copies of the descriptor, and any close uploads the file.
          script: |
            perl - <<'END'
            $| = 1;
            open(my $file, ">", "/gcs/out/$(params.file)") or die "open: $!";
            syswrite($file, "of the new attempt\n") or die "write: $!";
            print "wrote the checkpoint\n";
            sleep 1 until -e "/tmp/close";
            close($file) or die "closing the checkpoint: $!";
            print "saved the checkpoint\n";
            END
            sleep infinity
    - wait: newer.exists(p, p.log.contains("wrote the checkpoint"))
  when:
    - cause: true
      apply:
        file: builtin:workloads/gcsfuse-pod.yaml
        with:
          name: old
          script: echo "of the old attempt" >/gcs/out/checkpoint && echo "saved the checkpoint"; sleep infinity
    - {cause: true, wait: 'pods.exists(p, p.name == "old" && p.log.contains("saved the checkpoint"))'}
    - exec: {pods: app=new, run: touch /tmp/close}

  symptom: {when: 'newer.exists(p, p.log.contains("closing the checkpoint: Stale file handle"))', for: 3s, absentFor: 8s}
  healthy: newer.exists(p, p.log.contains("saved the checkpoint"))
  then:
    - note: the bucket keeps the old attempt's checkpoint
      exec: {pods: app=bucket, run: bucket-cat out/checkpoint, output: of the old attempt}

  control:
    summary: The old attempt no longer runs.
    then:
      - exec: {pods: app=bucket, run: bucket-cat out/checkpoint, output: of the new attempt}
  preventions:
    - name: own-name
      summary: The new attempt puts its number in the checkpoint's name.
      params: {file: checkpoint-2}
      then:
        - exec: {pods: app=bucket, run: bucket-cat out/checkpoint-2, output: of the new attempt}
