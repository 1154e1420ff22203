# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: condor-bad-slots}
spec:
  summary: A node's slots ask for more CPUs than it has, and its startd dies each time that it starts.
  story: |
    The startd, a node's agent, divides it into slots only as it starts, so a wrong layout
    is harmless until a restart. In HTCondor 23 it then exits at every try, and the node
    is missing from condor_status. Newer releases can go on.
  sources:
    - https://github.com/htcondor/htcondor/blob/v23.9.6/docs/admin-manual/ep-policy-configuration.rst
    - https://github.com/htcondor/htcondor/pull/2928
  tags: [node-failure, pending]
  messages: ["Can't allocate ... slot of type", Ran out of system resources]
  strictFindings: true
  lab:
    condor:
      workers: 1
      config: |
        # The master starts a daemon again within seconds.
        MASTER_BACKOFF_CONSTANT = 1
        MASTER_BACKOFF_CEILING = 3
  params: {slots: 3} # of two CPUs each, on a node with four
  let:
    runs: condorJobs.exists(j, j.state == "RUNNING" && j.starts > 0)
    startdDied: logs.exists(l, l.daemon == "startd" && l.text.contains("Ran out of system resources"))

  when:
    - exec:
        node: worker-1
        run: |
          cat >/etc/condor/config.d/zzz-slots.conf <<'END'
          SLOT_TYPE_1 = cpus=2, memory=512, disk=10%, swap=10%
          SLOT_TYPE_1_PARTITIONABLE = False
          NUM_SLOTS_TYPE_1 = $(params.slots)
          END
    - exec: {node: worker-1, run: pkill -x condor_startd}
    - note: the master has started it again
      wait: logs.exists(l, l.daemon == "startd" && l.text.matches("(?s)STARTING UP.*STARTING UP"))
    - exec:
        node: controller
        run: |
          printf 'executable = /bin/sleep\narguments = 3600\ntransfer_executable = false\nrequest_memory = 128\nrequest_disk = 1M\nqueue\n' >/shared/job
          cd /shared && runuser -u user -- condor_submit job -batch-name train

  symptom: {when: startdDied && !runs, for: 5s}
  healthy: runs
  findings:
    - {id: condor-startd-crashed, cause: bad-config, subject: node/worker-1}
  control:
    summary: The slots fit the node.
    params: {slots: 2}
  recovered: runs
  remedies:
    - name: fewer-slots
      summary: Correct the layout, which the startd reads at the master's next try.
      risk: low
      steps:
        - exec: {node: worker-1, run: "sed -i '/^NUM_SLOTS/s/=.*/= 2/' /etc/condor/config.d/zzz-slots.conf"}
      outcome: cleared
