package scenario

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
)

func TestAClaimThatIsNotYetBoundIsNotAMissingOne(t *testing.T) {
	doc, err := Load("missing-volume")
	must(t, err)
	for message, want := range map[string]bool{
		`0/7 nodes are available: persistentvolumeclaim "dataset" not found. not found`:        true,
		`0/7 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found`: false,
	} {
		pod := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodPending,
			Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: message}}}}
		state := condition.View(&evidence.Set{Pods: []*corev1.Pod{pod}}, time.Now())
		if got, err := doc.Spec.Symptom.When.Holds(condition.Input{State: state}); got != want || err != nil {
			t.Errorf("%s: the symptom is %t, %v", message, got, err)
		}
	}
}
