# Each row says what a line of a log, an event or a status means. signatures.go describes the fields.
# The first row that matches a line wins. The samples are model-written, after the program named in `source`.

# GPUs and their drivers. XIDs are graded in xids.go.

- id: gpu-unhealthy
  cause: hardware-error
  about: node
  phrases: [ERR!, Remapping Failure Occurred, uncorrectable ECC error encountered, uncorrectable NVLink error, infoROM is corrupted]
  pattern: 'ERR! +(?:ERR!|/|\||\d+C )|Remapping Failure Occurred +: Yes|uncorrectable (?:ECC|NVLink) error|infoROM is corrupted'
  summary: a GPU on {node} shows a fault of its hardware
  next: dmesg -T | grep NVRM; nvidia-smi -q -d ECC,ROW_REMAPPER
  source: nvidia-smi; CUDA, cudaGetErrorString
  sample: "RuntimeError: CUDA error: uncorrectable ECC error encountered"
- id: gpu-unhealthy
  cause: hardware-error
  about: node
  phrases: [GSP Timeout, Memory Subsystem Error detected]
  summary: the firmware or the memory of a GPU on {node} has stopped answering the driver
  next: dmesg -T | grep NVRM; nvidia-bug-report.sh
  source: open-gpu-kernel-modules, issue 1230
  sample: "NVRM: GPU2 _kgspLogRpcTimeout: ***** GSP Timeout *****"
- id: gpu-driver-broken
  cause: version-mismatch
  about: node
  phrases: [library version mismatch, "NVRM: API mismatch", LibRmVersionMismatch, LIB_RM_VERSION_MISMATCH, unsupported display driver / cuda driver]
  confirmed: true
  summary: the NVIDIA kernel module and its libraries on {node} are of different versions
  next: "cat /proc/driver/nvidia/version; modinfo -F version nvidia\nthen reboot, so that the installed module is loaded"
  source: NVML, nvmlErrorString; open-gpu-kernel-modules, osapi.c
  sample: "Failed to initialize NVML: Driver/library version mismatch"
- id: gpu-driver-broken
  cause: version-mismatch
  about: node
  phrases: [driver version is insufficient, driver on your system is too old, "unsatisfied condition: cuda>="]
  summary: the NVIDIA driver on {node} is older than the program's CUDA needs
  next: "nvidia-smi\nthen update the driver, or use an image with the CUDA version that it shows"
  source: CUDA, cudaGetErrorString; PyTorch; libnvidia-container
  sample: CUDA driver version is insufficient for CUDA runtime version
- id: gpu-driver-broken
  cause: not-loaded
  about: node
  phrases: [NVIDIA-SMI has failed, communicate with the NVIDIA driver, driver not loaded, Driver Not Loaded, DRIVER_NOT_LOADED, DriverNotLoaded, Module nvidia not found,
    "could not insert 'nvidia", Found no NVIDIA driver, None of the NVIDIA devices were initialized, NVIDIA probe routine]
  confirmed: true
  summary: the NVIDIA driver does not run on {node}
  next: "lsmod | grep nvidia; dkms status; dmesg -T | grep -iE 'nvidia|NVRM'"
  source: nvidia-smi; NVML, nvmlErrorString; modprobe
  sample: NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.
- id: gpu-driver-broken
  cause: init-failed
  about: node
  phrases: [RmInitAdapter failed, Failed to initialize NVML, could not load NVML library, "nvidia-container-cli: initialization error", "nvidia-container-cli.real: initialization error", No devices were found,
    "Error 802: system not yet initialized", error calling nvml.Init]
  summary: a program on {node} could not reach its GPUs through the NVIDIA driver
  next: nvidia-smi; dmesg -T | grep NVRM
  source: open-gpu-kernel-modules, osinit.c; nvidia-smi; libnvidia-container; go-gpuallocator
  sample: "NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x23:0x65:1426)"
- id: gpu-driver-broken
  cause: init-failed
  about: node
  phrases: [fabricmanager, fabric manager]
  pattern: 'fabricmanager\.service(?: failed|: Failed|: \w+ process exited)|fabric manager NVIDIA GPU driver interface version .* match'
  summary: NVIDIA's fabric manager does not run on {node}, and GPUs that NVSwitches join need it
  next: systemctl status nvidia-fabricmanager; tail /var/log/fabricmanager.log
  source: systemd; nv-fabricmanager
  sample: "nvidia-fabricmanager.service: Failed with result 'exit-code'."

# Storage

- id: node-storage-hung
  cause: nfs-not-responding
  about: node
  phrases: [not responding]
  pattern: 'nfs: server (?P<key>[\w.:-]+) not responding'
  confirmed: true
  summary: the NFS server {key} does not answer {node}
  next: nfsstat -m; rpcinfo -t {key} nfs
  source: Linux, net/sunrpc/clnt.c
  sample: "nfs: server nfs.example.com not responding, still trying"
- id: node-storage-hung
  cause: nfs-not-responding
  about: node
  phrases: ["nfs: server"]
  pattern: 'nfs: server (?P<key>[\w.:-]+) OK'
  recovery: true
  source: Linux, net/sunrpc/clnt.c
  sample: "nfs: server nfs.example.com OK"
- id: node-storage-hung
  cause: lustre-connection-lost
  about: node
  phrases: [was lost; in progress]
  pattern: 'Lustre: (?P<key>\S+): Connection to (?P<target>\S+) .*was lost'
  confirmed: true
  summary: "{node} has lost its connection to the Lustre target {target}"
  next: lfs check servers
  source: Lustre, lustre/ptlrpc/import.c
  sample: "Lustre: fs-OST0004-osc-ff01: Connection to fs-OST0004 (at 192.0.2.4@o2ib) was lost; in progress operations using this service will wait for recovery to complete"
- id: node-storage-hung
  cause: lustre-connection-lost
  about: node
  phrases: [Connection restored to]
  pattern: 'Lustre: (?P<key>\S+): Connection restored'
  recovery: true
  source: Lustre, lustre/ptlrpc/import.c
  sample: "Lustre: fs-OST0004-osc-ff01: Connection restored to 192.0.2.4@o2ib (at 192.0.2.4@o2ib)"
- id: node-storage-hung
  cause: blocked-task
  about: node
  phrases: [blocked for more than]
  pattern: 'task "?(?P<task>.{1,40}?)"? blocked for more than (?P<seconds>\d+) sec'
  confirmed: true
  summary: the task {task} on {node} has been in D state for over {seconds} seconds
  next: "ps -eLo pid,stat,wchan:32,comm | awk '$2 ~ /D/'\nthen read /proc/PID/stack, to see what it waits for"
  source: Linux, kernel/hung_task.c
  sample: "INFO: task python3:51733 blocked for more than 120 seconds."
# Before the rows of mount-dead: gcsfuse answers ESTALE here, on a mount that is well.
- id: bucket-write-refused
  cause: concurrent-writer
  about: mount
  phrases: [was modified or deleted by another process]
  pattern: 'The file .* was modified or deleted by another process'
  confirmed: true
  summary: gcsfuse {where} gave up a file whose object another writer had changed
  next: "look for an older attempt of the job that still runs\nthen give each attempt its own file names; `wedge run gcsfuse-two-writers` shows both"
  source: gcsfuse, internal/fs/gcsfuse_errors
  sample: 'FlushFile: stale file handle, The file "out/a" was modified or deleted by another process, possibly due to concurrent modification'
- id: bucket-write-refused
  cause: rename-limit
  about: mount
  phrases: [too many objects to be renamed]
  confirmed: true
  summary: gcsfuse {where} would not rename a folder, which has more objects than --rename-dir-limit
  next: "ps -o args -C gcsfuse\nthen raise --rename-dir-limit, or commit with a marker file; `wedge run gcsfuse-rename-refused` shows both"
  source: gcsfuse, internal/fs/fs.go
  sample: "Rename: too many open files, too many objects to be renamed: too many open files"
# A socket gives the same error.
- id: none
  phrases: [ransport endpoint is not connected]
  pattern: '(?i)\b(?:sock(?:et)?|getpeername|shutdown|recv\w*|send\w*|tcp)\b[^/]*endpoint is not connected[^/]*$'
  source: Linux, ENOTCONN
  sample: "getpeername failed: Transport endpoint is not connected"
- id: mount-dead
  cause: dead-fuse-mount
  about: mount
  phrases: [ransport endpoint is not connected]
  summary: a mount {where} has lost its FUSE daemon
  next: "grep fuse /proc/mounts\nthen see why the daemon or its CSI plugin ended, and restart the pods that use the mount"
  source: Linux, fs/fuse/dev.c (ENOTCONN)
  sample: "ls: cannot access '/data': Transport endpoint is not connected"
- id: mount-dead
  cause: dead-fuse-mount
  about: mount
  phrases: [Socket not connected]
  pattern: '/\S+: Socket not connected|Socket not connected: ./'
  summary: a mount {where} has lost its FUSE daemon
  next: "grep fuse /proc/mounts\nthen see why the daemon or its CSI plugin ended, and restart the pods that use the mount"
  source: musl, which words ENOTCONN in this way
  sample: "ls: /data: Socket not connected"
- id: mount-dead
  cause: stale-mount
  about: mount
  phrases: [tale NFS file handle, tale file handle]
  summary: a network mount {where} is stale
  next: "findmnt -t nfs,nfs4,cifs,ceph,lustre\nthen unmount it and mount it again, or restart every pod that uses it"
  source: Linux, ESTALE
  sample: "stat /mnt/datasets: stale NFS file handle"

# Pods

- id: pod-cannot-start
  cause: image-pull
  about: pod
  phrases: [ImagePullBackOff, ErrImagePull, ErrImageNeverPull, InvalidImageName, ImageInspectError, Failed to pull image, Back-off pulling image, failing to pull image]
  summary: "{pod} cannot start: its image cannot be pulled"
  next: "kubectl -n {namespace} describe pod {pod}\nthen check the image's name, its tag and the pull secret"
  source: Kubernetes, pkg/kubelet/images
  sample: Back-off pulling image "registry.example.com/train:1"
- id: pod-cannot-start
  cause: crash-loop
  about: pod
  phrases: [CrashLoopBackOff, restarting failed container]
  summary: "{pod} cannot start: a container ends again and again"
  next: kubectl -n {namespace} logs {pod} --all-containers --previous
  source: Kubernetes, pkg/kubelet/kuberuntime/kuberuntime_manager.go
  sample: Back-off restarting failed container main in pod train-0_team-a(7b1e)
- id: pod-cannot-start
  cause: creating
  about: pod
  phrases: [CreateContainerError, CreateContainerConfigError, RunContainerError, ContainerCannotRun, CreatePodSandboxError, FailedCreatePodSandBox, "NetworkNotReady: ",
    ailed to create pod sandbox, ailed create pod sandbox, failed to create containerd task, failed to generate container, OCI runtime create failed]
  summary: "{pod} cannot start: kubelet cannot create its sandbox or a container"
  next: kubectl -n {namespace} describe pod {pod}
  source: Kubernetes, pkg/kubelet/kuberuntime
  sample: 'Failed to create pod sandbox: rpc error: code = Unknown desc = no runtime for "nvidia" is configured'
- id: pod-failed
  cause: evicted
  about: pod
  phrases: [The node was low on resource, ephemeral local storage usage exceeds, Usage of EmptyDir volume, pod is evicted successfully, exceeded its local ephemeral storage]
  summary: "{pod} was evicted by kubelet"
  next: "kubectl -n {namespace} describe pod {pod}\nthen raise its request for the resource that is named there, or free that resource on the node"
  source: Kubernetes, pkg/kubelet/eviction/helpers.go
  sample: "The node was low on resource: ephemeral-storage."
- id: pod-failed
  cause: out-of-memory
  about: pod
  phrases: [OOMKilled]
  unless: 'OOMKilled"?[:=] *false'
  summary: "{pod} was killed for lack of memory"
  next: "kubectl -n {namespace} describe pod {pod}\nthen raise its memory limit, or find what uses the memory"
  source: containerd, internal/cri/server/events.go
  sample: "Reason: OOMKilled"

# Slurm's jobs

- id: slurm-job-failed
  cause: node-fail
  about: slurm-job
  phrases: [NODE_FAIL, BOOT_FAIL, " NF ", DUE TO NODE FAILURE, Node failure on, on failed node, due to failure of node]
  pattern: '(?:NODE|BOOT)_FAIL\b|^\d+\S* .* NF +[\d:-]+ |DUE TO NODE FAILURE|(?:Node failure on|on failed node|due to failure of node) (?P<node>[\w.-]+\w)'
  unless: '(?:--state|-s|-t)[= ]\S*_FAIL'
  confirmed: true
  summary: Slurm's job {job} ended because a node failed
  next: sacct -j {job} --duplicates -o JobID,State,NodeList,FailedNode; sinfo -R
  source: Slurm, src/slurmctld/job_mgr.c and sacct
  sample: 1001 train user1 NODE_FAIL 1:0 node-[1-4]
- id: slurm-job-failed
  cause: out-of-memory
  about: slurm-job
  phrases: [OUT_OF_ME, " OOM ", oom_kill event, oom-kill event, Out Of Memory, xceeded job memory limit, xceeded step memory limit, exceeded memory limit, /job_]
  pattern: 'OUT_OF_ME(?:MORY|\w*\+)|^\d+\S* .* OOM +[\d:-]+ |Detected \d+ oom.kill event|tasks? [\d,-]+: Out Of Memory|xceeded (?:job|step) memory limit|(?:Job|Step) \S+ exceeded memory limit|oom-kill:.*/job_\d+'
  unless: '(?:--state|-s|-t)[= ]\S*OUT_OF'
  confirmed: true
  summary: Slurm's job {job} ran out of memory
  next: "sacct -j {job} -o JobID,State,ReqMem,MaxRSS\nthen raise --mem"
  source: Slurm, src/plugins/task/cgroup/task_cgroup_memory.c and sacct
  sample: "slurmstepd: error: Detected 1 oom_kill event in StepId=41902.0."
- id: slurm-job-failed
  cause: prolog
  about: slurm-job
  phrases: [rolog]
  pattern: 'Prolog (?:failure|hung) on node (?P<node>[\w.-]+\w)|(?:srun|salloc|slurmstepd): .*[Pp]rolog (?:fail|error)|prolog_slurmctld JobId=\S+ prolog exit status|TaskProlog failed'
  confirmed: true
  summary: Slurm's job {job} did not start, because a Prolog failed
  next: "sinfo -R\nthen look for the Prolog's output in slurmd's log on that node"
  source: Slurm, src/slurmctld/job_mgr.c
  sample: "salloc: Prolog failure on node node-6"
- id: slurm-job-failed
  cause: launch-failed
  about: slurm-job
  phrases: [launch failed requeued held, launch_failed_requeued_held, Application launch failed, Task launch for]
  summary: slurmd could not launch Slurm's job {job}
  next: scontrol show job {job}; sinfo -R
  source: Slurm, src/slurmctld/job_mgr.c and src/api/step_launch.c
  sample: 1004 gpu train user1 PD 0:00 1 (launch failed requeued held)
- id: slurm-job-failed
  cause: application-error
  about: slurm-job
  phrases: [FAILED, Exited with exit code, DUE TO TASK FAILURE, ": task"]
  pattern: '^\d+\S*[\s|](?:.*[\s|])?FAILED(?:[\s|]|$)|JobState=FAILED|State: FAILED \(exit|tasks? [\d,-]+: (?:Exited with exit code|Segmentation fault|Aborted|Bus error|Illegal instruction|Floating point)|DUE TO TASK FAILURE'
  summary: Slurm's job {job} exited with an error
  next: "sacct -j {job} -o JobID,State,ExitCode,WorkDir%60\nthen read the job's output"
  source: Slurm, src/srun/launch.c and sacct
  sample: "srun: error: node-2: task 3: Exited with exit code 1"
- id: pod-failed
  cause: out-of-memory
  about: node
  phrases: ["ut of memory: Kill", System OOM encountered, "oom-kill:", invoked oom-killer]
  summary: the kernel on {node} killed a process for lack of memory
  next: "dmesg -T | grep oom-kill\nthen raise the limit of the pod or job that task_memcg names"
  source: Linux, mm/oom_kill.c
  sample: "Memory cgroup out of memory: Killed process 4121 (python3) total-vm:9120544kB"

# HTCondor's jobs. The cause comes from the rows for hold reasons, below.

- id: condor-job-held
  about: condor-job
  phrases: [Job was released]
  recovery: true
  source: HTCondor, src/condor_utils/condor_event.cpp
  sample: 013 (7310.000.000) 2026-05-04 09:02:11 Job was released.
- id: condor-job-held
  about: condor-job
  phrases: [Job was held, "Hold reason:", HoldReason, going into Hold state, is being put on hold, " held, ", " H ", "Error from "]
  pattern: 'Job was held|Hold reason:|\bHoldReason(?: = "|: )|going into Hold state|is being put on hold|(?:^|Total for query: )\d+ jobs; .* [1-9]\d* held, |^\d+\.\d+ .* \d+\+\d\d:\d\d:\d\d +H |Error from slot\S+:'
  summary: HTCondor holds the job {job}
  next: "condor_q -hold {job}\nthen fix what it names, and run condor_release"
  source: HTCondor, condor_q and src/condor_utils/condor_event.cpp
  sample: 012 (7310.000.000) 2026-05-04 08:52:00 Job was held.
- id: condor-job-held
  about: condor-job
  phrases: [/]
  pattern: '^\d+\.\d+ +[\w.@-]+ +\d\d?/\d\d? +\d\d:\d\d +[A-Za-z]'
  summary: HTCondor holds the job {job}
  next: "condor_q -hold {job}\nthen fix what it names, and run condor_release"
  source: HTCondor, condor_q -hold
  sample: 7310.0 user1 5/4 08:52 Transfer output files failure at execution point slot1_2@node-3
# The table has a fifth count, HOLD, only if a job is held.
- id: condor-job-held
  about: condor-job
  phrases: [" _ "]
  pattern: '\d/\d\d? +\d\d:\d\d(?: +[\d_]+){3} +[1-9]\d* +[\d_]+ +\d+\.\d'
  summary: HTCondor holds the job {job}
  next: "condor_q -hold {job}\nthen fix what it names, and run condor_release"
  source: HTCondor, condor_q
  sample: "user1 ID: 7310 5/4 08:52 _ _ _ 3 3 7310.0-2"

# The control plane's own storage

- id: control-plane-full
  cause: etcd-quota
  about: etcd
  phrases: ["mvcc: database space exceeded"]
  confirmed: true
  summary: etcd is over its quota and refuses writes, so what the API shows may be out of date
  next: "etcdctl endpoint status --cluster --write-out table\nthen compact and defragment, or raise the quota, and run `etcdctl alarm disarm`; `wedge run etcd-full` shows the incident"
  source: etcd, api/v3rpc/rpctypes
  sample: "Error from server: etcdserver: mvcc: database space exceeded"
- id: control-plane-full
  cause: etcd-quota
  about: etcd
  phrases: [alarm disarmed]
  pattern: NOSPACE
  recovery: true
  source: etcd, server/etcdserver/apply.go
  sample: 'msg="alarm disarmed" alarm=NOSPACE'
# Not confirmed, since `etcdctl alarm disarm` prints the alarm that it has just lifted.
- id: control-plane-full
  cause: etcd-quota
  about: etcd
  phrases: ["alarm:NOSPACE", alarm raised]
  pattern: NOSPACE
  summary: etcd has raised the alarm NOSPACE, and refuses writes until that is disarmed
  next: "etcdctl alarm list\nthen compact and defragment, or raise the quota, and run `etcdctl alarm disarm`; `wedge run etcd-full` shows the incident"
  source: etcdctl; etcd, server/etcdserver/apply.go
  sample: memberID:10276657743932975437 alarm:NOSPACE
- id: control-plane-full
  cause: slurm-state-disk
  about: slurmctld
  phrases: [I/O error writing script/environment to file, No space left on device]
  pattern: 'I/O error writing script/environment|Error (?:writing|creating) file \S*/hash\.\d/job\.\d+/|Can.t save state, create file'
  summary: slurmctld cannot write to StateSaveLocation, and so refuses batch jobs
  next: "scontrol show config | grep StateSaveLocation\nthen run df and df -i on that folder, on the controller; `wedge run slurm-state-disk-full` shows the incident"
  source: Slurm, slurm_errno.c and slurmctld/job_mgr.c
  sample: "sbatch: error: Batch job submission failed: I/O error writing script/environment to file"
- id: control-plane-full
  cause: slurm-state-disk
  about: slurmctld
  phrases: ["_slurm_rpc_submit_batch_job: JobId="]
  recovery: true
  source: Slurm, slurmctld/proc_req.c
  sample: "_slurm_rpc_submit_batch_job: JobId=7 InitPrio=1 usec=397"

# Nodes and queues

- id: node-not-ready
  cause: runtime-down
  about: node
  phrases: [PLEG is not healthy, container runtime is down]
  unless: pleg has yet to be successful
  summary: kubelet on {node} gets no answer from its container runtime
  next: systemctl status containerd; crictl ps
  source: Kubernetes, pkg/kubelet/runtime.go
  sample: "PLEG is not healthy: pleg was last seen active 3m5s ago; threshold is 3m0s"
- id: node-not-ready
  cause: network-not-ready
  about: node
  phrases: [NetworkPluginNotReady]
  summary: the network plugin on {node} does not work
  next: ls /etc/cni/net.d; journalctl -u kubelet --lines 100
  source: Kubernetes, pkg/kubelet/kubelet.go
  sample: "Container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady"
- id: node-not-ready
  cause: unreachable
  about: node
  phrases: [Kubelet stopped posting node status]
  summary: kubelet on {node} has stopped reporting
  next: systemctl status kubelet
  source: Kubernetes, pkg/controller/nodelifecycle
  sample: Ready Unknown NodeStatusUnknown Kubelet stopped posting node status.
- id: node-not-ready
  about: node
  phrases: ['="NodeNotReady"', Recording NodeNotReady, Node became not ready]
  pattern: '(?: node="|for node )(?P<node>[\w.-]+)|Node became not ready'
  summary: "{node} is not ready, and the evidence does not say why"
  next: journalctl -u kubelet --lines 100
  source: Kubernetes, pkg/kubelet/nodestatus/setters.go and pkg/controller/util/node
  sample: '"Recording status change event message for node" status="NodeNotReady" node="node-2"'
- id: node-not-ready
  about: node
  phrases: [event="NodeReady", Recording NodeReady, just became ready]
  recovery: true
  source: Kubernetes, pkg/kubelet/kubelet_node_status.go
  sample: '"Recording event message for node" node="node-1" event="NodeReady"'
- id: workload-not-started
  cause: queue-inactive
  about: queue
  phrases: [is inactive, "t exist", t admit new workloads]
  pattern: '(?:Cluster|Local)Queue (?P<key>[\w.-]+) (?:is inactive|doesn.t exist)|Can.t admit new workloads'
  summary: a queue is inactive or missing, so its workloads cannot start
  next: kubectl get clusterqueues,localqueues --all-namespaces -o yaml
  source: Kueue, pkg/controller/core/workload_controller.go
  sample: ClusterQueue cq-a is inactive

# Errors that are part of ordinary running.

- id: none
  phrases: [CANCELLED AT, "ContainerStatus from runtime service failed", the object has been modified, ImageFs, Image garbage collection failed once,
    Skipping pod synchronization, "cache: timed out waiting", Nameserver limits, is waiting to start, failed to get summary stats]
  source: Slurm, slurmstepd; Kubernetes, kubelet
  sample: "error: *** JOB 88213 ON c31 CANCELLED AT 2026-05-04T07:08:03 DUE TO TIME LIMIT ***"

# Errors that no row above explains.

- id: unexplained-trouble
  about: log
  phrases: [CUDA error, CUDA out of memory, CUDA_ERROR_, NCCL error, ncclSystemError, ncclInternalError, ncclUnhandledCudaError, ChildFailedError, DistStoreError, DistNetworkError,
    "srun: error", "sbatch: error", "salloc: error", "slurmstepd: error", "slurmd: error", "slurmctld: error", "slurmd: fatal", "slurmctld: fatal", "LustreError: ", "kernel BUG at", "BUG: soft lockup",
    Kernel panic, "[Hardware Error]"]
  source: CUDA, NCCL, PyTorch, Slurm and Linux
  sample: "RuntimeError: CUDA error: an illegal memory access was encountered"
- id: unexplained-trouble
  about: log
  phrases: [Error from server, Unable to connect to the server, did you specify the right host, Unable to contact slurm controller, "UnavailableNodes:", DependencyNeverSatisfied]
  unless: '\(NotFound\)|\(AlreadyExists\)|\(BadRequest\)|UnavailableNodes:\)'
  source: kubectl; Slurm's commands, and squeue's reasons
  sample: "Error from server (Forbidden): exceeded quota: gpus"
- id: unexplained-trouble
  about: log
  phrases: ["Active: failed", "Active: activating (auto-restart)", ".service: Failed with result", .service failed because]
  source: systemd
  sample: "Active: failed (Result: exit-code) since Mon 2026-05-04 09:00:00 UTC"
- id: unexplained-trouble
  about: log
  onlyInKnownLogs: true
  phrases: [E0, E1, F0, F1, rror, ERROR, FATAL, fatal, "Exception: ", "panic: ", "BUG: ", segfault, Segmentation fault, "Oops: ", Remounting filesystem read-only, No space left]
  pattern: '(?:^|\s)[EF]\d{4} \d\d:\d\d|(?:^|[\]:] )(?:error|fatal|panic|BUG|Oops): |\b(?:ERROR|FATAL)\b|level"?[=:] ?"?(?:error|fatal)|\b[A-Z]\w*(?:Error|Exception): |I/O error|-fs error|segfault at|Segmentation fault|Remounting filesystem read-only|No space left'
  unless: 'ACPI (?:BIOS )?(?:Error|Exception)'
  source: the usual marks of an error in klog, logrus, zap, Slurm, Python and Linux
  sample: 'E0504 09:10:47.311020 1410 kubelet.go:2855] "Failed to update lease" err="context deadline exceeded"'

# Why the scheduler passed over a node.

- in: scheduler
  id: pod-unschedulable
  cause: insufficient-resources
  phrases: [nsufficient, Too many pods, cannot allocate all claims, resource fit failed]
  summary: no node that it may use has enough free resources
  next: "kubectl describe nodes\nthen compare Allocatable and Allocated resources with the pod's requests"
  source: Kubernetes, pkg/scheduler/framework/plugins/noderesources
  sample: 3 Insufficient nvidia.com/gpu
- in: scheduler
  id: pod-unschedulable
  cause: volume
  phrases: [PersistentVolumeClaim, volume node affinity, persistent volumes to bind, volume zone, max volume count, "PersistentVolume's node affinity"]
  summary: no node can have its volumes
  next: kubectl -n {namespace} describe persistentvolumeclaims
  source: Kubernetes, pkg/scheduler/framework/plugins/volumebinding
  sample: pod has unbound immediate PersistentVolumeClaims
- in: scheduler
  id: pod-unschedulable
  cause: taint
  phrases: [taint, Taint, were unschedulable]
  summary: the nodes are cordoned, or have taints that it does not tolerate
  next: kubectl get nodes -o custom-columns=NAME:.metadata.name,TAINTS:.spec.taints
  source: Kubernetes, pkg/scheduler/framework/plugins/tainttoleration
  sample: "4 node(s) had untolerated taint {nvidia.com/gpu: present}"
- in: scheduler
  id: pod-unschedulable
  cause: affinity
  phrases: [affinity, node selector, MatchNodeSelector, topology spread]
  summary: no node matches its selector, affinity or spread constraints
  next: kubectl get nodes --show-labels
  source: Kubernetes, pkg/scheduler/framework/plugins/nodeaffinity
  sample: 3 node(s) didn't match Pod's node affinity/selector

# Why kubelet could not kill a pod.

- in: kill
  id: pod-stuck-terminating
  cause: runtime-unavailable
  phrases: [code = Unavailable, Cannot connect to the Docker daemon, transport is closing, "ttrpc: closed", ".sock: connect", no runtime for,
    error during connect, connection refused, "error reading from server: EOF"]
  summary: kubelet cannot reach the container runtime
  next: systemctl status containerd crio docker; crictl ps
  source: grpc-go, clientconn.go; containerd
  sample: 'rpc error: code = Unavailable desc = connection error: dial unix /run/containerd/containerd.sock: connect: connection refused'
- in: kill
  id: pod-stuck-terminating
  cause: container-gone
  phrases: [does not exist, code = NotFound, o such container, process already finished, no such process, not running, ": not found"]
  summary: its container has ended, and the runtime fails on the record that is left of it
  next: "crictl ps --all; crictl pods\nthen restart the container runtime"
  source: runc, libcontainer/error.go; containerd
  sample: 'runc did not terminate successfully: container "5d1c" does not exist'
- in: kill
  id: pod-stuck-terminating
  cause: unknown
  phrases: [permission denied, operation not permitted]
  summary: the container runtime is not allowed to signal it
  next: dmesg -T | grep -iE 'apparmor|avc'
  source: runc, libcontainer/container_linux.go
  sample: "unable to signal init: permission denied"

# Why a node's condition Ready is not True.

- in: node-condition
  id: node-not-ready
  cause: unreachable
  phrases: [NodeStatusUnknown, NodeStatusNeverUpdated, stopped posting, never posted]
  summary: "{node} is down or cut off: its kubelet has stopped reporting"
  next: systemctl status kubelet
  source: Kubernetes, pkg/controller/nodelifecycle
  sample: Kubelet stopped posting node status.
- in: node-condition
  id: node-not-ready
  cause: network-not-ready
  phrases: [NetworkPluginNotReady, network not ready, NetworkUnavailable]
  summary: "{node} is not ready: its network plugin does not work"
  next: ls /etc/cni/net.d; journalctl -u kubelet --lines 100
  source: Kubernetes, pkg/kubelet/kubelet.go
  sample: "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady"
- in: node-condition
  id: node-not-ready
  cause: runtime-down
  phrases: [PLEG, container runtime]
  summary: "{node} is not ready: kubelet gets no answer from its container runtime"
  next: systemctl status containerd; crictl ps
  source: Kubernetes, pkg/kubelet/runtime.go
  sample: container runtime is down
- in: node-condition
  id: node-not-ready
  cause: shutting-down
  phrases: [is shutting down]
  summary: "{node} is shutting down"
  next: journalctl --lines 100
  source: Kubernetes, pkg/kubelet/nodeshutdown
  sample: node is shutting down
- in: node-condition
  id: node-not-ready
  cause: pressure
  phrases: [DiskPressure, MemoryPressure, PIDPressure]
  summary: "{node} is short of disk, memory or process ids, so it evicts pods and takes no new ones"
  next: df -h /var/lib/kubelet /var/lib/containerd; free -h
  source: Kubernetes, pkg/kubelet/nodestatus/setters.go
  sample: DiskPressure KubeletHasDiskPressure

# Why HTCondor holds a job.

- in: hold
  id: none
  phrases: [via condor_hold, submitted on hold, Spooling input]
  source: HTCondor, hold codes 1, 15 and 16
  sample: via condor_hold (by user user1)
- in: hold
  id: condor-job-held
  cause: out-of-memory
  phrases: [emory]
  summary: it used more memory than it asked for
  source: HTCondor, hold code 34
  sample: Job has gone over cgroup memory limit of 2048 megabytes.
- in: hold
  id: condor-job-held
  cause: file-transfer
  phrases: [failed to send file, failed to receive file, failed to write to file, files failure, FILETRANSFER, transfer, Failed to open, Cannot access initial working]
  summary: one of its files could not be opened or transferred
  source: HTCondor, hold codes 7, 8, 12, 13 and 14
  sample: STARTER at 192.0.2.13 failed to send file(s) to <192.0.2.20:9618>
- in: hold
  id: condor-job-held
  cause: cannot-execute
  phrases: [Failed to execute, Cannot start container, Unable to find image]
  summary: its program or container could not be started
  source: HTCondor, hold codes 6 and 35
  sample: "Failed to execute '/home/user1/run.sh': (errno=2: 'No such file or directory')"
- in: hold
  id: condor-job-held
  cause: policy
  phrases: [PERIODIC_HOLD, PeriodicHold, OnExitHold, WANT_HOLD, exceeded allowed, isk usage exceed]
  summary: a policy of the job or the pool put it on hold
  source: HTCondor, hold codes 3, 21, 26, 46 and 47
  sample: The system macro SYSTEM_PERIODIC_HOLD expression 'NumJobStarts > 10' evaluated to TRUE
