package detect

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

var now = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func ago(minutes int) metav1.Time {
	return metav1.NewTime(now.Add(-time.Duration(minutes) * time.Minute))
}

func named(name string, minutesOld int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name), CreationTimestamp: ago(minutesOld)}
}

func ownedByJob(name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{Kind: "Job", Name: name, UID: types.UID(name), Controller: new(true)}}
}

// pod is an hour old, and runs on n1. Its UID is its name.
func pod(name string, changes ...func(*corev1.Pod)) *corev1.Pod {
	p := &corev1.Pod{ObjectMeta: named(name, 60), Spec: corev1.PodSpec{NodeName: "n1"}, Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	for _, change := range changes {
		change(p)
	}
	return p
}

func overdue(minutes int) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.DeletionTimestamp, p.DeletionGracePeriodSeconds = new(ago(minutes)), new(int64(30))
	}
}

func captured(t *testing.T, name string) *corev1.Pod {
	var p corev1.Pod
	text, _ := os.ReadFile("../../../fixtures/evidence/" + name)
	if err := yaml.Unmarshal(text, &p); err != nil || p.Name == "" {
		t.Fatalf("%s: %v", name, err)
	}
	return &p
}

func pods(all ...*corev1.Pod) []*corev1.Pod { return all }

func onN1(facts nodefacts.Facts) map[string]nodefacts.Facts {
	return map[string]nodefacts.Facts{"n1": facts}
}

type cases map[string]struct {
	evidence evidence.Set
	// want has "CAUSE CONFIDENCE SUBJECT" for each finding.
	want []string
}

func findingsOf(d Detector, ev evidence.Set) (findings []Finding) {
	for _, f := range Run(Input{Set: &ev, Now: now, Thresholds: DefaultThresholds()}) {
		if f.ID == d.ID {
			findings = append(findings, f)
		}
	}
	return findings
}

func (c cases) run(t *testing.T, d Detector) {
	t.Helper()
	for name, test := range c {
		var got []string
		for _, f := range findingsOf(d, test.evidence) {
			got = append(got, fmt.Sprint(f.Cause, " ", f.Confidence, " ", f.Subject))
			if len(f.Evidence) == 0 || f.Summary == "" || f.Confidence == "likely" && f.Next == "" {
				t.Errorf("%s: the finding lacks its evidence, summary or next command: %+v", name, f)
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
