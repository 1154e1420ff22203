package watch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// An observedClock counts the time for which there is evidence.
type observedClock struct {
	observed time.Duration
	// asOf is that of the last reading, and advanced the time at which the clock last ran.
	asOf, advanced time.Time

	// lastChange is the clock's value when objects last differed from those before.
	lastChange time.Duration
	changedAt  time.Time
	objects    string
}

func (c *observedClock) add(reading lab.Reading, now time.Time) {
	if step := reading.AsOf.Sub(c.asOf); step > 0 && step <= timescale.Of(longestUnseen) {
		c.observed += step
		c.advanced = now
	}
	c.asOf = reading.AsOf
	if objects := fingerprint(reading); objects != c.objects || c.changedAt.IsZero() {
		c.objects = objects
		c.changedAt = now
		c.lastChange = c.observed
	}
}

// fingerprint changes with the work and the queues. It leaves out what changes in a cluster at rest too: heartbeats, events and logs.
func fingerprint(reading lab.Reading) string {
	set := reading.Evidence
	text := versions(set.Pods) + versions(set.Jobs) + versions(set.JobSets) + versions(set.Workloads) + versions(set.LocalQueues)
	var further []string
	for _, objects := range reading.Objects {
		further = append(further, versions(slices.DeleteFunc(slices.Clone(objects), neverRests)))
	}
	text += strings.Join(slices.Sorted(slices.Values(further)), "")
	if set.Slurm != nil {
		text += fmt.Sprint(set.Slurm.Nodes, set.Slurm.Jobs)
	}
	return text + fmt.Sprint(set.CondorJobs)
}

func neverRests(object *unstructured.Unstructured) bool {
	return slices.Contains([]string{"Event", "Lease", "Node"}, object.GetKind())
}

func versions[T metav1.Object](objects []T) string {
	var text strings.Builder
	for _, object := range objects {
		text.WriteString(object.GetResourceVersion() + " ")
	}
	return text.String()
}
