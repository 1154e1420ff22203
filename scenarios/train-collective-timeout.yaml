# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: train-collective-timeout}
spec:
  summary: One rank of a PyTorch job freezes, the other's all-reduce times out, and the steps since the last checkpoint are lost.
  story: |
    The rank that logs the error is the healthy one; the frozen one logs nothing. The
    time-out is gloo's own, cut from 30 minutes to 8 seconds. This JobSet may not restart,
    so it fails. Submitted again, it resumes from its checkpoint, and the report gives the
    number of steps that it had to do twice.
  sources: [https://github.com/rwth-i6/returnn/issues/1484]
  tags: [restart, training, checkpoint]
  messages: [Timed out waiting ... for recv operation to complete, Timed out waiting ... for send operation to complete]
  standIns:
    - "the model: one small layer, trained on a CPU over gloo in place of NCCL"
    - "the checkpoints' storage: a folder on the node"
  strictFindings: true
  lab:
    kind: {workers: 1}
  thresholds: {settle: 3s}
  let:
    training: pods.filter(p, p.working && p.log.contains("finished step"))
    # Each step's line has the same count.
    lost: training.map(p, int(p.log.find("steps lost. [0-9]+").find("[0-9]+")))

  given:
    - apply: &job {file: "builtin:workloads/torch-jobset.yaml", with: {timeout: 8, every: 40, maxRestarts: 0}}
    - wait: {until: 'size(training) == 2 && training.exists(p, p.log.contains("finished step 45 "))', within: 180s}
  when:
    - {cause: true, freeze: {pods: batch.kubernetes.io/job-completion-index=1, container: main}}

  symptom: {when: 'jobsets.exists(j, j.state == "Failed")', for: 1s}
  healthy: size(training) == 2
  findings:
    - {id: jobset-interrupted, cause: collective-timeout, where: finding.evidence.contains("Timed out waiting 8000ms")}

  control:
    summary: No rank freezes.
  recovered: {until: size(training) == 2, within: 120s}
  remedies:
    - name: resubmit
      summary: The JobSet is deleted and submitted again.
      risk: low
      steps:
        - delete: {object: jobset/train, propagation: Foreground}
        - wait: size(jobsets) == 0 && size(pods) == 0
        - apply: *job
      outcome: cleared
      then:
        - note: it resumed from a checkpoint, and so lost no more steps than lie between two
          wait: size(lost) == 2 && lost.max() <= 40
        - measure: {training steps lost: lost.max()}
