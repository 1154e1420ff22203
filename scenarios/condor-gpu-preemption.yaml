# yaml-language-server: $schema=scenario.schema.json
apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: condor-gpu-preemption}
spec:
  summary: Preempting a GPU job on a partitionable slot also kills a bystander, and the urgent job never runs.
  story: |
    On HTCondor 8.8.8 and older (and 8.9.0 to 8.9.6) the startd fails to bind the
    victim's GPU to the new slot, and exits, taking every job on the machine with it
    (ticket 7591). On 23.9 it survives, but kills the GPU job and a CPU job, still
    counts no free GPU, and refuses the claim; then it all starts again.
    The crash needs an image of your own: --set image=NAME.
  sources: ["https://htcondor-wiki.cs.wisc.edu/index.cgi/tktview?tn=7591"]
  tags: [preemption, gpu]
  messages: [claiming protocol failed, Failed to bind local resource, startd exiting because of fatal exception]
  standIns:
    - "the GPU: a named resource, with no device behind it"
  strictFindings: true
  lab:
    condor:
      workers: 1
      image: $(params.image)
      config: |
        MACHINE_RESOURCE_GPUs = CUDA0
        NUM_SLOTS_TYPE_1 = 1
        SLOT_TYPE_1 = $(params.partitionable)
        SLOT_TYPE_1_PARTITIONABLE = True
        NUM_SLOTS_TYPE_2 = $(params.staticSlots)
        SLOT_TYPE_2 = cpus=1, memory=1024, GPUs=1
        SLOT_TYPE_2_PARTITIONABLE = False
        SLOT_TYPE_2_START = TARGET.RequestGPUs > 0
        ALLOW_PSLOT_PREEMPTION = True
        MAXJOBRETIREMENTTIME = 0
        # As in production, the victims must be back in the queue by the next cycle. Else the urgent job gets the GPU.
        NEGOTIATOR_INTERVAL = 8
        NEGOTIATOR_CYCLE_DELAY = 8
        RANK = ifThenElse(TARGET.Urgent =?= True, 1, 0)
  params: {image: "", partitionable: 100%, staticSlots: 0, urgentGPUs: 1}
  let:
    bystander: condorJobs.filter(j, j.name == "bystander")[0]
    urgentRuns: condorJobs.exists(j, j.name == "urgent" && j.state == "RUNNING" && j.starts > 0)
    startdDied: logs.exists(l, l.text.contains("startd exiting because of fatal exception"))

  given:
    - exec:
        node: controller
        run: |
          printf 'executable = /bin/sleep\narguments = 3600\ntransfer_executable = false\nrequest_memory = 128\nrequest_disk = 1M\nqueue\n' >/shared/job
          cd /shared && runuser -u user -- condor_submit job -batch-name bystander
    - wait: condorJobs.exists(j, j.starts == 1)
    - exec: {node: controller, run: cd /shared && runuser -u user -- condor_submit job -batch-name victim -append request_gpus=1}
    - wait: size(condorJobs.filter(j, j.state == "RUNNING" && j.starts == 1)) == 2
  when:
    - exec: {node: controller, run: cd /shared && runuser -u user -- condor_submit job -batch-name urgent -append request_gpus=$(params.urgentGPUs) -append +Urgent=True}

  symptom: {when: startdDied || bystander.starts > 1 && !urgentRuns, for: 5s, within: 90s, absentFor: 25s}
  healthy: urgentRuns && !startdDied && bystander.state == "RUNNING" && bystander.starts == 1
  findings:
    - if: &crashes labVersion.olderThan("8.8.9") || !labVersion.olderThan("8.9.0") && labVersion.olderThan("8.9.7")
      id: condor-startd-crashed
      cause: gpu-bind-failed
    - if: &loops '!labVersion.olderThan("8.9.7")'
      id: condor-preemption-loop
      cause: gpu-not-released
      within: 60s
  then:
    - {if: *crashes, wait: startdDied, note: the startd dies}
    - {if: *loops, wait: bystander.starts >= 3, note: the bystander is restarted again and again}
    - {if: *loops, stays: {that: "!startdDied && !urgentRuns", for: 5s}, note: "the startd survives, and the urgent job does not run"}
  control:
    summary: The urgent job needs no GPU.
    params: {urgentGPUs: 0}
  preventions:
    - name: static-slot
      summary: The GPU has a static slot of its own.
      params: {partitionable: "cpus=3, memory=3072, GPUs=0", staticSlots: 1}
      then:
        - {wait: 'condorJobs.exists(j, j.name == "victim" && j.state == "IDLE" && j.starts == 1)', note: the GPU job was evicted once}
