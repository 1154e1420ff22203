# A cluster in which all is well, and changes to it, as JSON merge patches. It is 10:00:00.
# A case expects `holds`, `breaks`, or the name of the exception without which it would break.
cluster:
  lab: {edited: "2026-01-01T09:00:00Z"}
  controllers: [{name: kueue}]
  facts:
    gpus: [{index: 0, uuid: a}, {index: 1, uuid: b}, {index: 2, uuid: c}, {index: 3, uuid: d}]
  objects:
    node:
      apiVersion: v1
      kind: Node
      metadata: {name: n1, labels: {kubernetes.io/hostname: n1, rack: a}}
      status: {allocatable: {nvidia.com/gpu: "4"}, conditions: [{type: Ready, status: "True"}]}
    flavor: {apiVersion: &kueue kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: f}, spec: {nodeLabels: {rack: a}}}
    topology: {apiVersion: *kueue, kind: Topology, metadata: {name: t}, spec: {levels: [{nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}}
    queue: &queue
      apiVersion: *kueue
      kind: ClusterQueue
      metadata: {name: q}
      spec:
        namespaceSelector: {}
        resourceGroups: &quota2 [{coveredResources: [nvidia.com/gpu], flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 2}]}]}]
      status: &counts
        conditions: [{type: Active, status: "True"}]
        reservingWorkloads: 1
        admittedWorkloads: 1
        pendingWorkloads: 1
        flavorsReservation: [{name: f, resources: [{name: nvidia.com/gpu, total: "2"}]}]
    local: {apiVersion: *kueue, kind: LocalQueue, metadata: {name: l}, spec: {clusterQueue: q}, status: *counts}
    job:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: train, uid: train}
      spec: {completions: 2, parallelism: 2}
    running: &running
      apiVersion: *kueue
      kind: Workload
      metadata: {name: running, namespace: team, ownerReferences: &ofJob [{kind: Job, name: train, uid: train, controller: true}]}
      spec: &asks
        queueName: l
        podSets: [{name: main, count: 2, template: &template {spec: &oneGPU {containers: [{name: main, resources: {limits: {nvidia.com/gpu: "1"}}}]}}}]
      status:
        conditions: [&reserved {type: QuotaReserved, status: "True", lastTransitionTime: "2026-01-01T09:30:00Z"}, &admitted {type: Admitted, status: "True"}]
        admission:
          clusterQueue: q
          podSetAssignments: [&assigned {name: main, count: 2, flavors: {nvidia.com/gpu: f}, resourceUsage: {nvidia.com/gpu: "2"}}]
    waiting: &waiting {apiVersion: *kueue, kind: Workload, metadata: {name: waiting, namespace: team}, spec: *asks}
    pod: &pod
      apiVersion: v1
      kind: Pod
      metadata: &podMeta {name: train-0, uid: train-0, labels: {batch.kubernetes.io/job-name: train}, ownerReferences: *ofJob}
      spec: {<<: *oneGPU, nodeName: n1}
      status: {phase: Running, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T09:10:00Z"}]}

parts:
  - &quota1 [{coveredResources: [nvidia.com/gpu], flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 1}]}]}]
  - &quota4 [{coveredResources: [nvidia.com/gpu], flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 4}]}]}]
  - &roomy {spec: {resourceGroups: *quota4}}
  - &borrower {spec: {cohortName: c, resourceGroups: *quota1}}
  - &sibling {<<: *queue, metadata: {name: other}, spec: {cohortName: c, resourceGroups: *quota2}}
  - &justNow {edited: "2026-01-01T09:30:00Z"}
  - &deleted {metadata: {deletionTimestamp: "2026-01-01T09:50:00Z"}}
  - &stopping {metadata: {deletionTimestamp: "2026-01-01T10:00:20Z"}}
  - &notReady {status: {conditions: [{type: Ready, status: Unknown}]}}
  - &second {<<: *pod, metadata: {<<: *podMeta, name: train-1, uid: train-1}}
  - &third {<<: *pod, metadata: {<<: *podMeta, name: train-2, uid: train-2}}
  - &unmanaged {<<: *pod, metadata: {name: other, uid: other}}
  - &successor {<<: *running, metadata: {name: successor, ownerReferences: *ofJob}}
  - &released {status: null}
  - &onHost
    status:
      admission:
        podSetAssignments:
          - <<: *assigned
            topologyAssignment: {levels: [kubernetes.io/hostname], slices: [{domainCount: 1, valuesPerLevel: [{universal: n1}], podCounts: {universal: 2}}]}
  - &smallNode {status: {allocatable: {nvidia.com/gpu: "2"}}}
  - &withTopology {spec: {topologyName: t}}
  - &evicted {status: {conditions: [*reserved, *admitted, {type: Evicted, status: "True"}]}}
  - &lacksPods {status: {conditions: [{type: WaitingForReplacementPods, status: "True"}]}}
  - &uncounted {status: {reservingWorkloads: 0, admittedWorkloads: 0}}
  - &set
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: set, uid: set}
    status: {restarts: 1}
  - &oldAttempt {metadata: {labels: {jobset.sigs.k8s.io/jobset-uid: set, jobset.sigs.k8s.io/restart-attempt: "0"}}}
  - &twoHolders {gpus: [{index: 0, uuid: a, processes: [{podUID: a}, {podUID: b}]}]}
  - &oneLost {gpus: [{index: 0, uuid: a}, {index: 1, uuid: b}, {index: 2, uuid: c}, {index: 3, uuid: d, lost: true}]}
  - &leftMount {mounts: [{path: /m, podUID: gone}]}

cases:
  quota-is-never-exceeded:
    - {expect: holds}
    - {expect: breaks, change: {objects: {queue: {spec: {resourceGroups: *quota1}}}}}
    - {expect: holds, change: {objects: {queue: {spec: {resourceGroups: *quota1}}, running: {status: {reclaimablePods: [{name: main, count: 1}]}}}}}
    - {expect: holds, change: {objects: {queue: *borrower, sibling: *sibling}}}
    - {expect: breaks, change: {objects: {queue: *borrower}}}
    - expect: breaks
      change:
        objects:
          queue: *borrower
          sibling:
            <<: *sibling
            spec: {cohortName: c, resourceGroups: [{flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 2, lendingLimit: 0}]}]}]}
    - expect: breaks
      change:
        objects:
          queue: {spec: {cohortName: c, resourceGroups: [{flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 1, borrowingLimit: 0}]}]}]}}
          sibling: *sibling
    - expect: holds
      change:
        objects:
          queue: *borrower
          child: &child {apiVersion: *kueue, kind: Cohort, metadata: {name: c}, spec: {parentName: middle}}
          parent: {apiVersion: *kueue, kind: Cohort, metadata: {name: middle}, spec: {resourceGroups: *quota1}}
    - {expect: deactivated-workload-stopping, change: {objects: {queue: {spec: {resourceGroups: *quota1}}, running: {spec: {active: false}}}}}
    - {expect: quotas-edited-since, change: {lab: *justNow, objects: {queue: {spec: {resourceGroups: *quota1}}}}}
    - expect: three-levels-of-cohorts
      change:
        objects:
          queue: *borrower
          child: *child
          parent: {apiVersion: *kueue, kind: Cohort, metadata: {name: middle}, spec: {parentName: root}}
          root: {apiVersion: *kueue, kind: Cohort, metadata: {name: root}, spec: {resourceGroups: *quota1}}

  pods-stay-within-admission:
    - {expect: holds, change: {objects: {second: *second}}}
    - {expect: breaks, change: {objects: {second: *second, third: *third}}}
    - {expect: holds, change: {objects: {second: *second, third: *third, pod: *stopping}}}
    - {expect: controller-away, change: {lab: {disturbed: true}, objects: {second: *second, third: *third}}}
    - {expect: slices-handing-over, change: {objects: {second: *second, third: *third, successor: *successor}}}

  work-without-quota-runs-nothing:
    - {expect: holds}
    - {expect: breaks, change: {objects: {running: *released}}}
    - {expect: replaced-by-another, change: {objects: {running: *released, successor: *successor}}}

  topology-placements-are-possible:
    - {expect: holds, change: {objects: {running: *onHost, node: *smallNode}}}
    - {expect: breaks, change: {objects: {running: *onHost, node: *smallNode, other: *unmanaged}}}
    - expect: holds
      change:
        objects:
          running: *onHost
          node: *smallNode
          other: {<<: *unmanaged, status: {phase: Running, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T09:40:00Z"}]}}
    - expect: breaks
      change:
        objects:
          otherNode: {apiVersion: v1, kind: Node, metadata: {name: n2, labels: {rack: b}}, status: {allocatable: {nvidia.com/gpu: "4"}}}
          running:
            spec: {podSets: [{name: main, count: 2, template: *template, topologyRequest: {required: rack}}]}
            status:
              admission:
                podSetAssignments:
                  - <<: *assigned
                    topologyAssignment:
                      levels: [kubernetes.io/hostname]
                      slices: [{domainCount: 2, valuesPerLevel: [{individual: {prefix: "n", roots: ["1", "2"]}}], podCounts: {individual: [1, 1]}}]
    - {expect: deactivated-workload-stopping, change: {objects: {running: {<<: *onHost, spec: {active: false}}, node: *smallNode, other: *unmanaged}}}
    - {expect: nodes-edited-since, change: {lab: *justNow, objects: {running: *onHost, node: *smallNode, other: *unmanaged}}}

  held-quota-has-an-owner:
    - {expect: holds}
    - {expect: breaks, change: {objects: {job: {metadata: {uid: made-again}}}}}
    - {expect: breaks, change: {objects: {running: {metadata: {ownerReferences: null, labels: {kueue.x-k8s.io/job-uid: train}}}}}}
    - {expect: made-by-hand, change: {objects: {running: {metadata: {ownerReferences: null}}}}}
    - {expect: owner-of-another-kind, change: {objects: {running: {metadata: {ownerReferences: [{kind: RayJob, name: r, uid: r}]}}}}}

  held-quota-is-needed:
    - {expect: holds}
    - {expect: breaks, change: {objects: {job: {status: {failedIndexes: "1"}}}}}
    - {expect: breaks, change: {objects: {job: {spec: {completions: 4}, status: {failedIndexes: "0,2-3"}}}}}
    - {expect: breaks, change: {objects: {job: {status: {conditions: [{type: Failed, status: "True"}]}}}}}
    - {expect: holds, change: {objects: {job: {status: {succeeded: 1}}, running: {status: {reclaimablePods: [{name: main, count: 1}]}}}}}
    - {expect: pods-still-stopping, change: {objects: {job: {status: {succeeded: 1}}, pod: *stopping}}}

  evicted-work-releases-quota:
    - {expect: holds}
    - {expect: breaks, change: {objects: {running: *evicted}}}
    - {expect: breaks, change: {objects: {running: {spec: {active: false}}}}}
    - {expect: breaks, change: {objects: {local: {spec: {stopPolicy: HoldAndDrain}}}}}
    - {expect: holds, change: {objects: {queue: {spec: {stopPolicy: Hold}}}}}
    - {expect: pods-still-stopping, change: {objects: {running: *evicted, pod: *stopping}}}

  cluster-queue-status-adds-up:
    - {expect: holds}
    - {expect: breaks, change: {objects: {queue: *uncounted}}}
    - {expect: breaks, change: {objects: {waiting: null}}}
    - {expect: holds, change: {objects: {waiting: null, local: {spec: {stopPolicy: Hold}}}}}
    - {expect: breaks, change: {objects: {running: {status: {reclaimablePods: [{name: main, count: 1}]}}}}}
    - {expect: group-awaits-a-replacement, change: {objects: {waiting: *lacksPods}}}
    - {expect: deactivated-workload-stopping, change: {objects: {queue: *uncounted, running: {spec: {active: false}}}}}

  local-queue-status-adds-up:
    - {expect: holds}
    - {expect: breaks, change: {objects: {queue: null}}}
    - {expect: deactivated-workload-stopping, change: {objects: {local: *uncounted, running: {spec: {active: false}}}}}

  local-queue-counts-waiting-work:
    - {expect: holds}
    - {expect: breaks, change: {objects: {waiting: {spec: {active: false}}}}}
    - {expect: group-awaits-a-replacement, change: {objects: {waiting: *lacksPods}}}
    - {expect: queue-stopped, change: {objects: {local: {spec: {stopPolicy: Hold}, status: {pendingWorkloads: 0}}}}}

  no-wake-up-is-lost:
    - {expect: holds}
    - {expect: breaks, change: {objects: {queue: *roomy}}}
    - {expect: holds, change: {objects: {queue: *roomy, flavor: {spec: {nodeTaints: [{key: k, effect: NoSchedule}]}}}}}
    - {expect: breaks, change: {objects: {queue: *roomy, flavor: {spec: {nodeTaints: [{key: k, effect: NoSchedule}], tolerations: [{key: k, operator: Exists}]}}}}}
    - {expect: holds, change: {objects: {queue: *roomy, waiting: {spec: {podSets: [{name: main, count: 2, template: {spec: {<<: *oneGPU, nodeSelector: {rack: b}}}}]}}}}}
    - {expect: breaks, change: {objects: {queue: *roomy, flavor: *withTopology, running: *onHost}}}
    - {expect: holds, change: {objects: {queue: *roomy, flavor: *withTopology, running: *onHost, other: *unmanaged}}}
    - {expect: holds, change: {objects: {queue: *roomy, flavor: *withTopology, running: *onHost, node: *notReady}}}
    # Its quota is lent to a sibling that has none.
    - {expect: holds, change: {objects: {queue: {spec: {cohortName: c}}, running: {status: {admission: {clusterQueue: other}}}}}}
    - {expect: admission-blocked, change: {objects: {queue: *roomy, waiting: {status: {conditions: [{type: QuotaReserved, status: "False", reason: Waiting}]}}}}}
    - {expect: backing-off, change: {objects: {queue: *roomy, waiting: {status: {requeueState: {requeueAt: "2026-01-01T10:01:00Z"}}}}}}
    - expect: behind-strict-fifo
      change: {objects: {queue: {spec: {resourceGroups: *quota4, queueingStrategy: StrictFIFO}}, head: {<<: *waiting, metadata: {name: head, namespace: team}}}}
    - {expect: beyond-the-model, change: {objects: {queue: *roomy, waiting: {spec: {podSets: [{name: main, count: 2, template: {spec: {<<: *oneGPU, affinity: {}}}}]}}}}}
    - {expect: flavor-being-deleted, change: {objects: {queue: *roomy, flavor: {metadata: {deletionTimestamp: "2026-01-01T09:50:00Z"}}}}}
    - {expect: namespace-not-selected, change: {objects: {queue: {spec: {resourceGroups: *quota4, namespaceSelector: {matchLabels: {team: b}}}}}}}
    - {expect: queue-inactive, change: {objects: {queue: *roomy, local: {spec: {stopPolicy: Hold}}}}}

  # The cluster above is the one before the restart.
  restart-changes-nothing:
    - {expect: holds}
    - {expect: breaks, change: {objects: {running: *released}}}
    - {expect: breaks, change: {objects: {running: {status: {schedulingStats: {evictions: [{reason: Preempted, count: 1}]}}}}}}
    - {expect: breaks, change: {objects: {running: *released, flavor: {metadata: {deletionTimestamp: "2026-01-01T09:50:00Z", generation: 2}}}}}
    - {expect: deleted-flavor-edited, change: {objects: {running: *released, flavor: {metadata: {deletionTimestamp: "2026-01-01T09:50:00Z", generation: 3}}}}}
    - {expect: node-lost, change: {objects: {running: *released, node: null}}}
    - {expect: timer-running, change: {objects: {running: {status: {schedulingStats: {evictions: [{reason: PodsReadyTimeout, count: 1}]}}}}}}

  suspended-work-runs-nothing:
    - {expect: holds, change: {objects: {job: {spec: {suspend: true}}, pod: *stopping}}}
    - {expect: breaks, change: {objects: {job: {spec: {suspend: true}}}}}
    - {expect: breaks, change: {objects: {set: {<<: *set, spec: {suspend: true}}, pod: *oldAttempt}}}
    - {expect: controller-away, change: {lab: {disturbed: true}, objects: {job: {spec: {suspend: true}}}}}

  deletions-finish:
    - {expect: holds}
    - {expect: breaks, change: {objects: {pod: *deleted}}}
    - {expect: breaks, change: {objects: {queue: *deleted, running: null}}}
    - {expect: breaks, change: {objects: {pod: {metadata: {deletionTimestamp: "2026-01-01T09:50:00Z", finalizers: [kueue.x-k8s.io/managed]}}}}}
    - {expect: group-awaits-a-replacement, change: {objects: {pod: {metadata: {deletionTimestamp: "2026-01-01T09:50:00Z", labels: {kueue.x-k8s.io/pod-group-name: running}}}}}}
    - {expect: in-use, change: {objects: {queue: *deleted}}}
    - {expect: in-use, change: {objects: {flavor: *deleted}}}
    - {expect: in-use, change: {objects: {topology: *deleted, flavor: *withTopology}}}
    - {expect: pods-still-stopping, change: {objects: {pod: *stopping}}}
    - {expect: pods-still-stopping, change: {objects: {pod: *deleted, node: *notReady}}}
    # Only its kubelet removes a pod that has ended, until Kubernetes collects the pods of nodes that have gone.
    - {expect: pods-still-stopping, change: {objects: {pod: {<<: *deleted, status: {phase: Failed}}, node: null}}}
    - {expect: breaks, change: {objects: {pod: {<<: *deleted, status: {phase: Failed}}}}}
    - {expect: users-own-finalizer, change: {objects: {job: {metadata: {deletionTimestamp: "2026-01-01T09:50:00Z", finalizers: [example.test/backup]}}}}}

  groups-restart-together:
    - {expect: holds, change: {objects: {set: {<<: *set, status: {restarts: 0}}, pod: *oldAttempt}}}
    - {expect: breaks, change: {objects: {set: *set, pod: *oldAttempt}}}
    - {expect: restarts-in-place, change: {objects: {set: {<<: *set, spec: {failurePolicy: {restartStrategy: InPlaceRestart}}}, pod: *oldAttempt}}}
    - {expect: restarts-one-job, change: {objects: {set: {<<: *set, spec: {failurePolicy: {rules: [{name: r, action: RestartJob}]}}}, pod: *oldAttempt}}}

  cluster-comes-to-rest:
    - {expect: holds, change: {lab: {sinceStep: 10m, sinceChange: 9m}}}
    - {expect: breaks, change: {lab: {sinceStep: 2m, sinceChange: 1s}}}
    - {expect: work-fails-by-design, change: {lab: {sinceStep: 2m, sinceChange: 1s}, objects: {pod: {status: {containerStatuses: [{name: main, restartCount: 3}]}}}}}

  controllers-do-not-crash:
    - {expect: holds}
    - {expect: breaks, change: {controllers: [{name: kueue, exitCodes: [1]}]}}
    - {expect: breaks, change: {lab: {disturbances: 1}, controllers: [{name: kueue, exitCodes: [2], panics: ["panic: nil map"]}]}}
    - {expect: stopped-by-a-step, change: {lab: {disturbances: 1}, controllers: [{name: kueue, exitCodes: [137]}]}}

  no-gpu-has-two-holders:
    - {expect: holds, change: {facts: {gpus: [{index: 0, uuid: a, processes: [{podUID: a}, {podUID: a}]}]}, objects: {node: &oneGPUNode {status: {allocatable: {nvidia.com/gpu: "1"}}}}}}
    - {expect: breaks, change: {facts: *twoHolders, objects: {node: *oneGPUNode}}}
    - {expect: shared-on-purpose, change: {facts: *twoHolders}}

  advertised-capacity-is-healthy:
    - {expect: holds}
    - {expect: breaks, change: {facts: *oneLost}}
    - {expect: breaks, change: {objects: {node: *smallNode}}}
    - {expect: node-out-of-service, change: {facts: *oneLost, objects: {node: {spec: {unschedulable: true}}}}}
    - {expect: nvml-does-not-answer, change: {facts: {gpus: [{index: 0, uuid: a, error: timeout}, {index: 1, uuid: b}, {index: 2, uuid: c}]}, objects: {node: *smallNode}}}
    - {expect: shared-on-purpose, change: {objects: {node: {status: {allocatable: {nvidia.com/gpu: "16"}}}}}}

  mounts-leave-with-their-pods:
    - {expect: holds, change: {facts: {mounts: [{path: /m, podUID: train-0}, {path: /mnt/shared}]}}}
    - {expect: breaks, change: {facts: *leftMount}}
    - {expect: node-unreachable, change: {facts: *leftMount, objects: {node: *notReady}}}
