# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: gcsfuse-fsync-lost}
spec:
  summary: A node dies after fsync has returned, and the synced file is not in the bucket.
  story: |
    Since v3.0.0 gcsfuse streams a new file to the bucket, where the object comes to exist
    only when the file is closed. An fsync succeeds, and makes nothing durable. If the node
    dies before the close, all of the file is lost. The death of the writer alone would
    lose nothing, since the kernel then closes its files.
  sources: ["https://github.com/GoogleCloudPlatform/gcsfuse/blob/v3.11.2/docs/semantics.md#note-on-streaming-writes"]
  tags: [storage, checkpoint, node-failure]
  messages: ["checkpoint: No such file or directory"]
  standIns:
    - "the bucket: fake-gcs-server"
    - "the trainers: scripts that write and read one line"
    - "the node's loss: its container is killed"
  strictFindings: true
  lab:
    kind: {workers: 2}
  params: {flags: "", closes: false}
  let:
    next: pods.filter(p, p.name == "next" && p.ready)

  given:
    - apply: {file: "builtin:workloads/bucket-server.yaml", with: {node: $(nodes.worker-2)}}
    - apply:
        file: builtin:workloads/gcsfuse-pod.yaml
        with:
          name: train
          node: $(nodes.worker-1)
          flags: $(params.flags)
          # Perl, because a shell closes copies of the descriptor, and any close uploads the file.
          script: |
            perl -MIO::Handle - <<'END'
            $| = 1;
            open(my $file, ">", "/gcs/out/checkpoint") or die "open: $!";
            syswrite($file, "the state of step 100\n") or die "write: $!";
            $file->sync or die "fsync: $!";
            print "synced the checkpoint\n";
            sleep 1 until -e "/tmp/close";
            close($file) or die "close: $!";
            print "closed the checkpoint\n";
            END
            sleep infinity
    - apply:
        file: builtin:workloads/gcsfuse-pod.yaml
        with:
          name: next
          node: $(nodes.worker-2)
          script: until [ -e /tmp/resume ]; do sleep 0.2; done; cat /gcs/out/checkpoint; sleep infinity
    - wait: size(next) == 1 && pods.exists(p, p.log.contains("synced the checkpoint"))
  when:
    - {if: params.closes, exec: {pods: app=train, run: touch /tmp/close}}
    - {if: params.closes, wait: 'pods.exists(p, p.log.contains("closed the checkpoint"))'}
    - killNode: {node: worker-1}
    - exec: {pods: app=next, run: touch /tmp/resume}

  symptom: {when: 'next.exists(p, p.log.contains("checkpoint: No such file or directory"))', for: 3s, absentFor: 8s}
  healthy: next.exists(p, p.log.contains("the state of step 100"))
  then:
    - note: the bucket itself has no such object
      exec: {pods: app=bucket, run: bucket-cat out/checkpoint, exitCode: 1, output: has no object}

  control:
    summary: The file is closed before the node dies.
    params: {closes: true}
  preventions:
    - name: staged-writes
      summary: With streaming writes off, fsync uploads the file.
      params: {flags: --enable-streaming-writes=false}
