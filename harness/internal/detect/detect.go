// Package detect finds incidents in evidence. A detector is a pure function of
// the evidence, the time and its thresholds.
package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// Finding is the form that reports publish.
type Finding = reports.Finding

// Unknown is the cause where none stands out.
const Unknown = "unknown"

// Thresholds say how long, or how often, something must go wrong to be reported.
type Thresholds struct {
	Overdue, Pending, Queued, Settle time.Duration
	HostFailures                     int
}

// DefaultThresholds suit a production cluster.
func DefaultThresholds() Thresholds {
	return Thresholds{Overdue: 5 * time.Minute, Pending: 2 * time.Minute, Queued: 15 * time.Minute, Settle: time.Minute, HostFailures: 3}
}

// ByName gives each threshold under its name in a scenario.
func (t Thresholds) ByName() map[string]string {
	return map[string]string{"overdue": t.Overdue.String(), "pending": t.Pending.String(), "queued": t.Queued.String(),
		"settle": t.Settle.String(), "hostFailures": fmt.Sprint(t.HostFailures)}
}

// Input is all that a detector gets.
type Input struct {
	*evidence.Set
	Now time.Time
	Thresholds
	*index
}

// A Cause is one explanation that a detector can give.
type Cause struct{ Name, Meaning string }

// A Detector reports findings of one id.
type Detector struct {
	ID, Summary string
	Causes      []Cause
	detect      func(Input) []Finding
}

// All lists the detectors.
func All() []Detector {
	return []Detector{
		podStuckTerminating, podLogsUnavailable, volumeMountFailed, agentVersionSkew, queueBacklog, quotaLeak, preemptionBlocked,
		gpuAdmissionFailed, gpuDoubleAllocated, gpuUnhealthy, jobSetInterrupted, repeatOffenderHost,
		slurmNodeDrained, condorStartdCrashed, condorPreemptionLoop,
		// These leave alone what a detector before them has explained.
		nodeNotReady, gpuDriverBroken, nodeStorageHung, bucketWriteRefused, mountDead, controlPlaneFull, slurmJobFailed, condorJobHeld,
		podUnschedulable, podCannotStart, podFailed, workloadEvicted, workloadNotStarted,
		quotaOverrun, jobSetNotStarted, webhookBlocksPods,
		unexplainedTrouble,
	}
}

// IDs lists the detectors' ids.
func IDs() (ids []string) {
	for _, d := range All() {
		ids = append(ids, d.ID)
	}
	return ids
}

// Causes lists the causes that a detector can give.
func Causes(id string) []string {
	causes := []string{Unknown}
	for _, d := range All() {
		for _, cause := range d.Causes {
			if d.ID == id {
				causes = append(causes, cause.Name)
			}
		}
	}
	return causes
}

// Run runs every detector but those named in without.
func Run(in Input, without ...string) []Finding {
	in.index = newIndex(in.Set)
	for _, d := range All() {
		if slices.Contains(without, d.ID) {
			continue
		}
		found := d.detect(in)
		slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(a.Subject, b.Subject) })
		for _, f := range found {
			f.ID = d.ID
			// The namespace that the files do not name is probably the user's current one.
			f.Next = strings.ReplaceAll(f.Next, " -n "+evidence.SomeNamespace+" ", " ")
			in.add(f)
		}
	}
	return in.found
}

// Subject names a namespaced object as findings do.
func Subject(kind string, object metav1.Object) string {
	return kind + "/" + object.GetNamespace() + "/" + object.GetName()
}

func quote(source, text string) reports.Evidence { return reports.Evidence{Source: source, Text: text} }

func kubectl(object metav1.Object, verb string) string {
	return fmt.Sprintf("kubectl -n %s %s %s", object.GetNamespace(), verb, object.GetName())
}

func onNode(node, command string) string {
	if node == "" || node == evidence.SomeNode {
		node = "its node"
	}
	return fmt.Sprintf("on %s: %s", node, command)
}

// nodeName is for a sentence.
func nodeName(node string) string {
	if node == "" || node == evidence.SomeNode {
		return "an unknown node"
	}
	return node
}

func confirmedIf(settled bool) reports.Confidence {
	if settled {
		return reports.Confirmed
	}
	return reports.Likely
}

// setDetail leaves out what is not known.
func setDetail(f *Finding, name, value string) {
	if value == "" {
		return
	}
	if f.Details == nil {
		f.Details = map[string]string{}
	}
	f.Details[name] = value
}

// rounded writes a duration as kubectl writes an age.
func rounded(d time.Duration) string { return duration.HumanDuration(d) }

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }
