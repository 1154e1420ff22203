// Package evidence is what an operator could collect from a cluster. It is all
// that detectors and remedies know.
package evidence

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// A Set is the evidence at one moment. Readers must not change it.
type Set struct {
	Pods []*corev1.Pod `json:"pods,omitempty"`
	// GonePods are deleted pods as last seen, which monitoring would have kept.
	GonePods    []*corev1.Pod       `json:"gonePods,omitempty"`
	Jobs        []*batchv1.Job      `json:"jobs,omitempty"`
	JobSets     []*jobset.JobSet    `json:"jobSets,omitempty"`
	Workloads   []*kueue.Workload   `json:"workloads,omitempty"`
	LocalQueues []*kueue.LocalQueue `json:"localQueues,omitempty"`
	Events      []*corev1.Event     `json:"events,omitempty"`
	Nodes       []*corev1.Node      `json:"nodes,omitempty"`
	// AllJobs is set if Jobs has every Job of the namespaces that Workloads come from.
	AllJobs bool `json:"allJobs,omitempty"`
	// Facts has an entry for each node that could be read.
	Facts map[string]nodefacts.Facts `json:"facts,omitempty"`
	Logs  []Log                      `json:"logs,omitempty"`
	// NodeStates and Interruptions are time series, oldest first, as metrics would give them.
	NodeStates    []NodeState    `json:"nodeStates,omitempty"`
	Interruptions []Interruption `json:"interruptions,omitempty"`
	// Disruptions and GPUErrors come from logs, events and statuses. Detectors read them through AllDisruptions and AllGPUErrors.
	Disruptions []Disruption `json:"disruptions,omitempty"`
	GPUErrors   []GPUError   `json:"gpuErrors,omitempty"`
	// Messages are the lines that match a signature, oldest first.
	Messages []Message `json:"messages,omitempty"`
	// Others are objects of the kinds that have no list above.
	Others []*OtherObject `json:"others,omitempty"`
	// Excerpt is set if the evidence comes from files.
	Excerpt *Excerpt `json:"excerpt,omitempty"`

	Slurm      *Slurm      `json:"slurm,omitempty"`
	CondorJobs []CondorJob `json:"condorJobs,omitempty"`
	DaemonLogs []DaemonLog `json:"daemonLogs,omitempty"`
}

// A Log is the end of one container's output, as a log shipper would have kept it.
type Log struct {
	Namespace string    `json:"namespace"`
	Pod       string    `json:"pod"`
	PodUID    string    `json:"podUID"`
	Container string    `json:"container"`
	Lines     []string  `json:"lines,omitempty"`
	LastLine  time.Time `json:"lastLine,omitzero"`
	// Refusal is what the API now answers in place of the log, if it has lost it.
	Refusal string `json:"refusal,omitempty"`
}

// A NodeState holds from its time until the node's next one.
type NodeState struct {
	Time time.Time `json:"time"`
	Node string    `json:"node"`
	NodeSigns
}

// NodeSigns are the parts of a Node that tell why it was interrupted.
type NodeSigns struct {
	Ready bool `json:"ready"`
	Spot  bool `json:"spot,omitempty"`
	// Notice is the provider's warning that the node will be terminated.
	Notice      bool   `json:"notice,omitempty"`
	Maintenance bool   `json:"maintenance,omitempty"`
	Host        string `json:"host,omitempty"`
}

// An Interruption is a JobSet's restart or failure, or its eviction by Kueue.
type Interruption struct {
	Time      time.Time `json:"time"`
	Namespace string    `json:"namespace"`
	JobSet    string    `json:"jobSet"`
	// Attempt is how many restarts came before.
	Attempt int `json:"attempt"`
	// What is a phrase such as "restart 2".
	What string `json:"what"`
	// Eviction is Kueue's reason, if it was Kueue's doing.
	Eviction string `json:"eviction,omitempty"`
	// Inferred is set if nobody saw it happen. Its time is then rough, or zero.
	Inferred bool `json:"inferred,omitempty"`
}

// Node returns the node of that name, or nil.
func (s *Set) Node(name string) *corev1.Node {
	for _, node := range s.Nodes {
		if node.Name == name {
			return node
		}
	}
	return nil
}

// Pod returns the pod with that UID, or nil if the API no longer has it.
func (s *Set) Pod(uid string) *corev1.Pod {
	for _, pod := range s.Pods {
		if string(pod.UID) == uid {
			return pod
		}
	}
	return nil
}

// LogsOf returns the logs of a pod's containers.
func (s *Set) LogsOf(pod *corev1.Pod) []Log {
	var logs []Log
	for _, log := range s.Logs {
		if log.PodUID == string(pod.UID) {
			logs = append(logs, log)
		}
	}
	return logs
}

// EventsOf returns a pod's events that have this reason.
func (s *Set) EventsOf(pod *corev1.Pod, reason string) []*corev1.Event {
	var events []*corev1.Event
	for _, event := range s.Events {
		if event.InvolvedObject.UID == pod.UID && event.Reason == reason {
			events = append(events, event)
		}
	}
	return events
}
