package plugin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// events asks the API itself, since events on nodes are outside the arm's namespace.
// Nodes outlive arms, so an event from before this one does not count.
func events(api *kube.Client, place Place, reason string, since time.Time) func(context.Context, *evidence.Set) ([]reports.Finding, error) {
	return func(ctx context.Context, _ *evidence.Set) (findings []reports.Finding, err error) {
		var list corev1.EventList
		if err := api.List(ctx, &list, client.MatchingFields{"reason": reason}); err != nil {
			return nil, err
		}
		for _, event := range list.Items {
			about := event.InvolvedObject
			if about.Kind == "Node" {
				about.Namespace = "" // some recorders give it the event's own
			}
			subject := path.Join(strings.ToLower(about.Kind), about.Namespace, about.Name)
			ours := about.Namespace == place.Namespace || about.Kind == "Node" && slices.Contains(place.Nodes, about.Name)
			if ours && !lastSeen(event).Before(since.Truncate(time.Second)) && !slices.ContainsFunc(findings, func(f reports.Finding) bool { return f.Subject == subject }) {
				findings = append(findings, reports.Finding{Cause: reason, Subject: subject, Summary: event.Message,
					Evidence: []reports.Evidence{{Source: "event " + reason, Text: event.Message}}})
			}
		}
		return findings, nil
	}
}

func lastSeen(event corev1.Event) time.Time {
	times := []time.Time{event.CreationTimestamp.Time, event.LastTimestamp.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// nodeCondition passes over a condition that an earlier arm left, until its controller has taken it back.
func nodeCondition(kind string, since time.Time) func(context.Context, *evidence.Set) ([]reports.Finding, error) {
	wasWell := map[string]bool{}
	return func(_ context.Context, ev *evidence.Set) (findings []reports.Finding, err error) {
		for _, node := range ev.Nodes {
			i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return string(c.Type) == kind && c.Status == corev1.ConditionTrue })
			if i < 0 {
				wasWell[node.Name] = true
			} else if c := node.Status.Conditions[i]; wasWell[node.Name] || c.LastTransitionTime.After(since) {
				findings = append(findings, reports.Finding{Cause: c.Reason, Subject: "node/" + node.Name, Summary: cmp.Or(c.Message, kind+" is True"),
					Evidence: []reports.Evidence{{Source: "node/" + node.Name, Text: fmt.Sprintf("condition %s is True: %s", kind, c.Message)}}})
			}
		}
		return findings, nil
	}
}
