package plugin

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

var began = time.Date(2026, 5, 4, 9, 0, 0, 0, time.UTC)

func subjects(findings []reports.Finding) (all []string) {
	for _, f := range findings {
		all = append(all, f.Subject+" "+f.Cause)
	}
	return all
}

type eventLister struct {
	client.Client
	events []corev1.Event
	err    error
}

func (l eventLister) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	wanted, _ := new(client.ListOptions).ApplyOptions(options).FieldSelector.RequiresExactMatch("reason")
	into.(*corev1.EventList).Items = slices.DeleteFunc(slices.Clone(l.events), func(e corev1.Event) bool { return e.Reason != wanted })
	return l.err
}

func TestOnlyTheArmsOwnEventsCount(t *testing.T) {
	event := func(reason, kind, namespace, name string, after time.Duration) corev1.Event {
		return corev1.Event{Reason: reason, InvolvedObject: corev1.ObjectReference{Kind: kind, Namespace: namespace, Name: name}, LastTimestamp: metav1.NewTime(began.Add(after))}
	}
	repeated := event("Hot", "Pod", "arm", "again", -time.Hour)
	repeated.Series = &corev1.EventSeries{LastObservedTime: metav1.NewMicroTime(began)}
	place := Place{Namespace: "arm", Nodes: []string{"a", "b", "c"}}
	got, err := events(&kube.Client{Client: eventLister{events: []corev1.Event{
		event("Hot", "Node", "", "a", 0), event("Hot", "Node", "", "a", time.Second), event("Hot", "Node", "default", "b", 0), repeated,
		event("Hot", "Node", "", "c", -time.Minute), event("Hot", "Node", "", "other", 0), event("Hot", "Pod", "other", "a", 0), event("Cold", "Pod", "arm", "p", 0),
	}}}, place, "Hot", began)(t.Context(), nil)
	if want := []string{"node/a Hot", "node/b Hot", "pod/arm/again Hot"}; err != nil || !slices.Equal(subjects(got), want) {
		t.Errorf("got %q, %v", subjects(got), err)
	}
	down := errors.New("the API is down")
	if _, err := events(&kube.Client{Client: eventLister{err: down}}, place, "Hot", began)(t.Context(), nil); !errors.Is(err, down) {
		t.Errorf("got %v", err)
	}
}

func TestAConditionThatAnEarlierArmLeftDoesNotCount(t *testing.T) {
	ask := nodeCondition("Hot", began)
	for i, step := range []struct {
		status corev1.ConditionStatus
		want   []string
	}{{corev1.ConditionTrue, nil}, {corev1.ConditionFalse, nil}, {corev1.ConditionTrue, []string{"node/a Fan"}}, {corev1.ConditionUnknown, nil}} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue}, {Type: "Hot", Status: step.status, Reason: "Fan", LastTransitionTime: metav1.NewTime(began.Add(-time.Minute))}}}}
		if got, err := ask(t.Context(), &evidence.Set{Nodes: []*corev1.Node{node}}); err != nil || !slices.Equal(subjects(got), step.want) {
			t.Errorf("reading %d: got %q, %v", i, subjects(got), err)
		}
	}
}
