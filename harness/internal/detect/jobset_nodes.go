package detect

import (
	"cmp"
	"fmt"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// Metrics are sampled and logs are shipped, so a record can be dated this much after what it caused.
const recordLag = 10 * time.Minute

// The kinds that say why come first.
var disruptionOrder = []evidence.DisruptionKind{evidence.Preemption, evidence.Maintenance, evidence.HostError, evidence.Shutdown, evidence.NotReady}

// nodeDisrupted explains an interruption by what befell a node.
func (a attempt) nodeDisrupted() (Finding, bool) {
	for _, kind := range disruptionOrder {
		for _, d := range a.disruptions {
			if d.Kind != kind || !a.during(d) {
				continue
			}
			if surely, possibly := a.ranOn(d); possibly {
				return a.blame(d, surely), true
			}
		}
	}
	return Finding{}, false
}

func (a attempt) during(d evidence.Disruption) bool {
	switch {
	case d.Time.IsZero() || a.stop.Time.IsZero():
		return true
	case d.Time.Before(a.from):
		return false
	case d.Watched:
		return !d.Time.After(a.stop.Time.Add(a.Settle))
	case a.Excerpt != nil && !a.Excerpt.At.IsZero():
		return d.Time.Sub(a.Excerpt.At).Abs() <= lookBack
	}
	return d.Time.Before(a.stop.Time.Add(recordLag))
}

// ranOn can rule a node out only by the interrupted pods, since their successors avoid a node that is lost.
func (a attempt) ranOn(d evidence.Disruption) (surely, possibly bool) {
	// Whoever saw the interruption happen also saw all its pods.
	possibly = a.stop.Inferred
	for _, pod := range a.pods {
		if d.Watched && pod.CreationTimestamp.After(d.Time) {
			continue
		}
		pool := pod.Spec.NodeSelector[evidence.PoolLabel]
		if node := a.nodes[pod.Spec.NodeName]; node != nil {
			pool = cmp.Or(node.Labels[evidence.PoolLabel], pool)
		}
		switch {
		case d.Node != "" && pod.Spec.NodeName == d.Node, d.Node == "" && d.Pool != "" && pool == d.Pool:
			return true, true
		case d.Pool != "" && pool != "" && pool != d.Pool:
			possibly = false
		case d.Node != "" && pod.Spec.NodeName != "" && pod.Labels[restartAttemptLabel] == fmt.Sprint(a.stop.Attempt) && a.Excerpt == nil:
			possibly = false
		}
	}
	return false, possibly
}

const leaveSpot = "kubectl get nodes -L " + evidence.SpotLabel + "," + evidence.PreemptibleLabel + "\nthen move the JobSet to on-demand or reserved capacity"

func (a attempt) blame(d evidence.Disruption, surelyItsNode bool) Finding {
	where := cmp.Or(d.Node, "a node")
	if d.Node == "" && d.Pool != "" {
		where = "a node of pool " + d.Pool
	}
	target := cmp.Or(d.Node, d.Pool, evidence.SomeNode)
	dated := !d.Time.IsZero() && !a.stop.Time.IsZero()
	f := Finding{
		Confidence: confirmedIf(surelyItsNode && dated && d.Provider && d.Kind != evidence.NotReady),
		Evidence:   []reports.Evidence{quote(d.Source, d.Text)},
		Details:    map[string]string{},
	}
	switch {
	case d.Kind == evidence.Preemption:
		f.Cause = "spot-preemption"
		f.Summary = where + " was preempted"
		f.Next = leaveSpot
	case d.Kind == evidence.Maintenance:
		f.Cause = "maintenance"
		f.Summary = where + " went into maintenance"
		f.Next = "kubectl get nodes -L " + evidence.MaintenanceLabel
	case d.Kind == evidence.HostError:
		f.Cause = "host-failure"
		f.Summary = "the host of " + where + " failed"
		f.Next = providerRecord(target, "hostError")
	case d.Kind == evidence.Shutdown && d.Spot:
		f.Cause = "spot-preemption"
		f.Summary = where + " is a spot node and was shut down"
		f.Next = providerRecord(target, "preempted")
	case d.Kind == evidence.Shutdown:
		f.Cause = "node-shutdown"
		f.Summary = where + " was shut down"
		f.Next = onNode(d.Node, "journalctl --boot -1 --lines 100")
	case d.Spot:
		f.Cause = "spot-preemption"
		f.Summary = where + " is a spot node and stopped reporting, with no notice"
		f.Next = providerRecord(target, "preempted")
	default:
		f.Cause = "host-failure"
		f.Summary = where + " stopped reporting, with no notice"
		f.Next = providerRecord(target, "hostError")
	}
	setDetail(&f, "node", d.Node)
	setDetail(&f, "pool", d.Pool)
	// Only a failure is the host's fault.
	if f.Cause == "host-failure" && d.Host != "" {
		f.Details["host"] = d.Host
		f.Summary += ", on host " + d.Host
	}
	return f
}

func providerRecord(node, operation string) string {
	return fmt.Sprintf("gcloud compute operations list --filter='operationType=compute.instances.%s AND targetLink~%s'", operation, node)
}
