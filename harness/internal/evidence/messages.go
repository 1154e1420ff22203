package evidence

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Message is a line of a log or of a command's output, with whatever is known of its origin.
type Message struct {
	Remark
	Namespace string `json:"namespace,omitempty"`
	Pod       string `json:"pod,omitempty"`
	// Job is Slurm's or HTCondor's id.
	Job string `json:"job,omitempty"`
}

// An OtherObject is what objects of every kind have in common.
type OtherObject struct {
	Kind              string `json:"kind"`
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Phase      string             `json:"phase,omitempty"`
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

// LastSeen is the time of an event's latest occurrence, in either API.
func LastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time)
}

var startFailures = []string{"Failed", "BackOff", "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", "FailedScheduling", "NetworkNotReady", "FailedSync", "InspectFailed"}

// IsStartFailure tells whether a pod's event with this reason is over once the pod runs.
func IsStartFailure(reason string) bool { return slices.Contains(startFailures, reason) }
