# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: train-slow-link}
spec:
  summary: One rank's link is slow, and every rank of a PyTorch job slows down with no error.
  story: |
    Each step ends in an all-reduce, which goes at the pace of the slowest link. All ranks
    log the same long steps, so their times do not show which one is at fault. No collective
    times out, every pod stays ready, and nothing restarts. The report gives a step's time.
  sources: [https://arxiv.org/abs/2410.12588]
  tags: [training, network]
  standIns:
    - "the model: one small layer, trained on a CPU over gloo in place of NCCL"
    - "the congested link: a rate limit on what one pod sends to the other"
  strictFindings: true
  lab:
    kind: {workers: 1}
  let:
    training: pods.filter(p, p.ready && p.log.contains("finished step"))
    # How long each rank's latest step took, in seconds.
    stepTimes: training.map(p, double(p.log.findAll("in [0-9.]+ s;").reverse()[0].find("[0-9.]+")))

  given:
    - apply: builtin:workloads/torch-jobset.yaml
    - wait: {until: size(training) == 2 && stepTimes.max() < 0.5, within: 180s}
  when:
    # A step takes 0.2 s, and then sends 32 KiB, which at this rate take 0.9 s more.
    - cause: true
      limitRate:
        from: {pods: batch.kubernetes.io/job-completion-index=1}
        to: {pods: batch.kubernetes.io/job-completion-index=0}
        kbps: 300

  symptom: {when: size(training) == 2 && stepTimes.min() > 0.7, for: 5s}
  healthy: size(training) == 2 && training.all(p, p.working) && stepTimes.max() < 0.5
  then:
    - note: nothing has failed or restarted
      wait: size(pods) == 2 && pods.all(p, p.working) && jobsets.exists(j, j.restarts == 0)
    - measure: {seconds per step: stepTimes.max()}

  control:
    summary: The link is not slowed.
    then:
      - measure: {seconds per step: stepTimes.max()}
