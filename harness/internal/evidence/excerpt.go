package evidence

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// What stands for a name that the files do not give.
const (
	SomeNamespace = "NAMESPACE"
	SomePod       = "POD"
	SomeNode      = "NODE"
	SomeJob       = "JOB"
	SomeWorkload  = "WORKLOAD"
	SomeJobSet    = "JOBSET"
)

// MadeUpUID starts the UID that an object gets where the files do not give its own.
const MadeUpUID = "UID_OF_"

// MountFailing is the reason of an event made from kubelet's log, for a dead or stale mount that it met outside a teardown.
const MountFailing = "MountFailing"

// TeardownFailed is the reason of an event made from kubelet's log, since kubelet sends none when it cannot remove a volume.
const TeardownFailed = "TeardownFailed"

// An Excerpt marks evidence that was put together from files. It has gaps, and nothing more will come.
// In it, a time that the files do not give is zero, and a pod that they only mention has no containers.
type Excerpt struct {
	// Cluster is its name on GKE.
	Cluster string `json:"cluster,omitempty"`
	// At is the time of the incident, if the user gave one.
	At time.Time `json:"at,omitzero"`
	// Answered has the runbook's queries whose results are among the files, even if they show nothing wrong.
	Answered map[Query]bool `json:"answered,omitempty"`
	// JobsListed has the namespaces whose Jobs someone listed, though perhaps not all of them.
	JobsListed map[string]bool `json:"jobsListed,omitempty"`
	// Programs are Thorium's, as they give their versions.
	Programs []Program `json:"programs,omitempty"`
	// ForceDeletions are kubectl's confirmations.
	ForceDeletions []Remark `json:"forceDeletions,omitempty"`
	// GPUUsers are rows of nvidia-smi's list of processes.
	GPUUsers []GPUUser `json:"gpuUsers,omitempty"`
}

// A Query is a step of the runbook for a JobSet that restarts.
type Query string

// The runbook's queries.
const (
	RestartsMetric      Query = "restarts"
	InterruptionsMetric Query = "interruptions"
	NodePoolLogs        Query = "node pool logs"
	NodeStatusMetric    Query = "node status"
	NodeLogs            Query = "node logs"
	PodPhaseMetric      Query = "pod phases"
	UnschedulableMetric Query = "unschedulable pods"
	WorkerLogs          Query = "worker logs"
)

// A Remark is something that was said of a node. Node is empty if it is not known.
type Remark struct {
	Node   string `json:"node,omitempty"`
	Source string `json:"source"`
	Text   string `json:"text"`
}

// A Program is an agent, a reactor or the server.
type Program struct {
	Remark
	Server  bool   `json:"server,omitempty"`
	Version string `json:"version"`
}

// A GPUUser is a process on a GPU.
type GPUUser struct {
	Remark
	Device string `json:"device"`
	PID    string `json:"pid"`
}

// OnlyMentioned tells whether files name a pod, as in an event or a table, without showing it.
func (s *Set) OnlyMentioned(pod *corev1.Pod) bool {
	return s.Excerpt != nil && len(pod.Spec.Containers) == 0 && len(pod.Spec.InitContainers) == 0
}
