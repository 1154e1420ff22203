# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: agent-version-skew}
spec:
  summary: After a server upgrade, worker agents exit 0 and claim no work.
  story: |
    Thorium's workers run their agent from a folder on the node. An agent whose version
    is not the server's logs that, and exits 0, just as an idle one does. So Completed
    pods come and go while jobs stay in Created. The operator installs the agent
    only when it starts.
  sources: [https://github.com/cisagov/thorium/blob/3816a77259581499d1a4074379d2107b8de87e21/api/docs/src/admins/common_issues/jobs_stuck_at_created.md]
  tags: [upgrade, pending]
  messages: [update_neede=true]
  standIns:
    - "Thorium's server, operator and agent: shell scripts that log the real agent's fields, in its colours"
  strictFindings: true
  lab:
    kind: {workers: 1}
  params: {version: 1.6.0}
  let:
    exited: pods.filter(p, p.job == "agents" && p.phase == "Succeeded")
    claimed: pods.exists(p, p.log.matches('reaction.*job.*"job-1"'))

  given:
    - apply: {file: "builtin:workloads/versioned-agents.yaml", with: {version: 1.5.1, log: coloured}}
    - {wait: 'exited.exists(p, p.log.matches("limbo_left[^ ]*=[^ ]*1"))', note: an idle agent exits 0}
  when:
    - note: upgrade the server
      cause: true
      patch:
        object: deployment/server
        merge: {spec: {template: {metadata: {annotations: {version: $(params.version)}}}}}
    - {wait: 'pods.exists(p, p.log.contains("server $(params.version) is up"))', cause: true}
    - remember: {earlier: 'pods.filter(p, p.job == "agents").map(p, p.uid)'}
    - {wait: "remembered.earlier.all(uid, exited.exists(p, p.uid == uid))", note: the agents that were running have ended}
    - {exec: {pods: app=operator, run: touch /server/created/job-1 && echo created job-1 >/proc/1/fd/1}, note: submit a job}

  symptom:
    when: pods.exists(p, p.log.contains("created job-1")) && !claimed && exited.exists(p, p.age < duration("20s"))
    for: 15s
    absentFor: 15s
  healthy: claimed
  findings:
    - {id: agent-version-skew, cause: outdated-agent, where: finding.details.agent == "1.5.1" && finding.details.server == params.version}
  then:
    - {exec: {pods: app=operator, run: ls /server/created, output: job-1}, note: the job is still in Created}
  control:
    summary: No upgrade. Idle agents exit 0 all the same.
  variants:
    - name: rollback
      summary: The server goes back a version, and any difference counts.
      params: {version: 1.4.0}
      findings: [{id: agent-version-skew, cause: newer-agent}]
  recovered: claimed
  remedies:
    - {name: restart-operator, use: restart-pods, target: {pods: app=operator}, outcome: cleared}
