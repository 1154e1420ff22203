package condition

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"
)

// State is what conditions see: the arm's share of the lab, read from the API and the kernel.
type State struct {
	// The arm's pods.
	Pods []Pod `cel:"pods"`
	// Its deleted pods, as they were last seen.
	GonePods []Pod `cel:"gonePods"`
	// Its Jobs.
	Jobs []Job `cel:"jobs"`
	// Its JobSets.
	JobSets []JobSet `cel:"jobsets"`
	// Kueue's Workloads for them.
	Workloads []Workload `cel:"workloads"`
	// The events in its namespace.
	Events []Event `cel:"events"`
	// Its nodes. In a Slurm lab they have only name, mounts and unkillable; an HTCondor lab has none.
	Nodes []Node `cel:"nodes"`
	// Slurm's nodes, from scontrol.
	SlurmNodes []SlurmNode `cel:"slurmNodes"`
	// Slurm's jobs, from squeue, ended ones too.
	SlurmJobs []BatchJob `cel:"slurmJobs"`
	// HTCondor's jobs, from condor_q.
	CondorJobs []BatchJob `cel:"condorJobs"`
	// The logs of Slurm's or HTCondor's daemons.
	Logs []Log `cel:"logs"`
}

// A SlurmNode is a compute node.
type SlurmNode struct {
	Name string `cel:"name"`
	// Its state and flags, such as IDLE and DRAIN.
	State []string `cel:"state"`
	// It is drained, down or failed.
	OutOfService bool   `cel:"outOfService"`
	Reason       string `cel:"reason"`
	// As Slurm prints it.
	BootTime string `cel:"bootTime"`
}

// A BatchJob is Slurm's or HTCondor's.
type BatchJob struct {
	// Its job name, or batch name.
	Name string `cel:"name"`
	// In capitals, such as RUNNING.
	State string `cel:"state"`
	// Slurm only: where it runs.
	Nodes []string `cel:"nodes"`
	// HTCondor only: how often it has started.
	Starts int `cel:"starts"`
}

// A Log is a daemon's, on one host.
type Log struct {
	Host string `cel:"host"`
	// slurmctld, slurmd, startd or master.
	Daemon string `cel:"daemon"`
	Text   string `cel:"text"`
}

// A Pod is a Kubernetes pod.
type Pod struct {
	Name   string            `cel:"name"`
	UID    string            `cel:"uid"`
	Labels map[string]string `cel:"labels"`
	// Empty until the pod is scheduled.
	Node string `cel:"node"`
	// The name of the Job that owns it.
	Job string `cel:"job"`
	// Its completion index, or -1.
	Index  int    `cel:"index"`
	Phase  string `cel:"phase"`
	Reason string `cel:"reason"`
	// Ready, and not being deleted.
	Ready bool `cel:"ready"`
	// Ready, and it has logged in the last five seconds.
	Working  bool `cel:"working"`
	Deleting bool `cel:"deleting"`
	// How long ago its grace period ended; zero if it has not.
	OverdueFor time.Duration `cel:"overdueFor"`
	Age        time.Duration `cel:"age"`
	// How many it asks for.
	GPUs int `cel:"gpus"`
	// What it requests of each resource, in thousandths.
	Requests map[string]int64 `cel:"requests"`
	// A scheduling gate holds it back.
	Gated bool `cel:"gated"`
	// It has succeeded or failed.
	Ended bool `cel:"ended"`
	// When it was bound to its node, to the second.
	ScheduledAt time.Time `cel:"scheduledAt"`
	// Init containers come first.
	Containers []Container `cel:"containers"`
	// The last 200 lines of each container, as captured while it ran.
	Log string `cel:"log"`
	// What the API answers in place of the logs of a pod that is being deleted, once it has lost them.
	LogError string `cel:"logError"`

	object runtime.Object
}

// A Container is one of a pod's.
type Container struct {
	Name    string `cel:"name"`
	Running bool   `cel:"running"`
	// Why it waits, such as ContainerCreating.
	Waiting string `cel:"waiting"`
	// -1 until it has exited.
	ExitCode   int       `cel:"exitCode"`
	FinishedAt time.Time `cel:"finishedAt"`
	Restarts   int       `cel:"restarts"`
}

// A Job is a batch Job.
type Job struct {
	Name      string `cel:"name"`
	Suspended bool   `cel:"suspended"`
	// Counts of pods.
	Active    int `cel:"active"`
	Succeeded int `cel:"succeeded"`
	Failed    int `cel:"failed"`
	// Complete, Failed, or empty.
	State string `cel:"state"`

	object runtime.Object
}

// A JobSet is a group of Jobs that restart together.
type JobSet struct {
	Name      string `cel:"name"`
	Suspended bool   `cel:"suspended"`
	Restarts  int    `cel:"restarts"`
	// Completed, Failed, or empty.
	State string `cel:"state"`

	object runtime.Object
}

// A Workload is Kueue's record of a Job or JobSet.
type Workload struct {
	Name string `cel:"name"`
	// The name of its Job or JobSet.
	Owner string `cel:"owner"`
	// Its LocalQueue.
	Queue string `cel:"queue"`
	// It holds quota now, and has passed its admission checks.
	Admitted bool `cel:"admitted"`
	Finished bool `cel:"finished"`
	// Quota is reserved for it, and it has not finished.
	HoldsQuota bool `cel:"holdsQuota"`
	// It wants quota: it is active, unfinished, and neither gated nor on hold.
	Waiting bool `cel:"waiting"`
	// It has not been deactivated.
	Active bool `cel:"active"`
	// Kueue has evicted it, and has not given it quota since.
	Evicted bool `cel:"evicted"`
	// Where it holds quota, or empty.
	ClusterQueue string `cel:"clusterQueue"`
	// Since when, to the second.
	ReservedAt time.Time `cel:"reservedAt"`
	// The quota that it holds, less that of its reclaimable pods.
	Usage   []Usage  `cel:"usage"`
	PodSets []PodSet `cel:"podSets"`
	// Those of its owners.
	Pods []Pod `cel:"pods"`
	// How often Kueue has evicted it.
	Evictions int `cel:"evictions"`
	// Why, such as Preempted.
	EvictionReasons []string      `cel:"evictionReasons"`
	Age             time.Duration `cel:"age"`

	object runtime.Object
}

// A Usage is quota that a Workload holds.
type Usage struct {
	ClusterQueue string `cel:"clusterQueue"`
	Flavor       string `cel:"flavor"`
	Resource     string `cel:"resource"`
	// In thousandths.
	Amount int64 `cel:"amount"`
}

// A PodSet is those of a Workload's pods that are alike.
type PodSet struct {
	// How many it asks for.
	Count int `cel:"count"`
	// How many were given quota.
	Reserved int `cel:"reserved"`
	// How many of those it has given back.
	Reclaimable int `cel:"reclaimable"`
	// What each requests of each resource, in thousandths.
	Requests map[string]int64 `cel:"requests"`
	// The node label of the topology level that must hold them all, or empty.
	RequiredLevel string `cel:"requiredLevel"`
	// The node of each pod, if topology-aware scheduling has chosen hosts.
	Hosts []string `cel:"hosts"`
}

// An Event is a Kubernetes event.
type Event struct {
	// What it is about, such as Pod/train-0.
	About   string `cel:"about"`
	Reason  string `cel:"reason"`
	Message string `cel:"message"`
}

// A Node is a worker.
type Node struct {
	Name     string            `cel:"name"`
	Labels   map[string]string `cel:"labels"`
	Ready    bool              `cel:"ready"`
	Cordoned bool              `cel:"cordoned"`
	// How many the device plugin advertises.
	AllocatableGPUs int `cel:"allocatableGPUs"`
	// What it offers of each resource, in thousandths.
	Allocatable map[string]int64 `cel:"allocatable"`
	// Its FUSE and network mounts. This and the next two are empty while the node is down.
	Mounts []Mount `cel:"mounts"`
	// Its tasks that stay in D state after SIGKILL.
	Unkillable []Task `cel:"unkillable"`
	// Its GPUs, as NVML reports them.
	GPUs []GPU `cel:"gpus"`

	object runtime.Object
}

// A Mount is a FUSE or network mount on a node.
type Mount struct {
	Path string `cel:"path"`
	Type string `cel:"fsType"`
	// How statfs answers: alive, dead, stale, hung or failing; unknown at first.
	State string `cel:"state"`
	// The pod in whose folder it is, if any.
	PodUID string `cel:"podUID"`
}

// A Task is a thread in the kernel.
type Task struct {
	PID     int    `cel:"pid"`
	Command string `cel:"command"`
	Wchan   string `cel:"wchan"`
	PodUID  string `cel:"podUID"`
}

// A GPU is one device.
type GPU struct {
	Index int    `cel:"index"`
	UUID  string `cel:"uuid"`
	// It needs a reset or a reboot.
	Broken bool `cel:"broken"`
	// Why NVML does not describe it, or empty. The other fields may then be old.
	Error string `cel:"error"`
	// Those raised since its last reset.
	XIDs []int `cel:"xids"`
	// The UID of the pod of each process that uses it.
	Users []string `cel:"users"`
}

// A Finding is a detector's report. Only `where`, in an expected finding, sees one.
type Finding struct {
	Subject string `cel:"subject"`
	Summary string `cel:"summary"`
	// All its quoted evidence, one item to a line.
	Evidence string `cel:"evidence"`
	// The command that it suggests.
	Next    string            `cel:"next"`
	Remedy  string            `cel:"remedy"`
	Details map[string]string `cel:"details"`
}
