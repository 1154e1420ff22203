package fault

import (
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func withStep(step string) (*scenario.Document, error) {
	return scenario.Parse([]byte(`apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: one-step}
spec:
  summary: One step.
  lab: {kind: {workers: 1}}
  healthy: size(pods) > 0
  when:
    - {cause: true, `+step+`}
`), "one.yaml")
}

func TestABadStepIsRefusedWithItsLineAndItsFix(t *testing.T) {
	for step, want := range map[string]string{
		`stopAPIServer: {}`:                              "say how long it lasts",
		`killController: kueue, for: 5s`:                 "is not a held fault",
		`delete: {kind: jobs}`:                           "say which of them to delete",
		`delete: {object: job/a, fields: a=b}`:           "goes with",
		`delete: {pods: a=b, fields: "status.phase"}`:    "is not a field selector",
		`delete: {object: job/a, propagation: orphaned}`: `did you mean "Orphan"`,
		`slowWebhook: {name: kueue, by: 2}`:              "write it like 2s",
	} {
		_, err := withStep(step)
		if err == nil || !strings.Contains(err.Error(), "one.yaml:9") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", step, err, want)
		}
	}
}

func TestAStepThatReachesWhatArmsShareGetsTheWholeLab(t *testing.T) {
	for step, want := range map[string]bool{
		`killController: kueue`:              true,
		`fillEtcd: {}`:                       true,
		`parallel: [{blockWebhook: jobset}]`: true,
		`patch: {object: configmap/a, namespace: kube-system, merge: {}}`: true,
		`patch: {object: configmap/a, merge: {}}`:                         false,
	} {
		doc, err := withStep(step)
		if err != nil {
			t.Fatal(err)
		}
		if control, fault := doc.Arms[0], doc.Arms[1]; control.Exclusive() || fault.Exclusive() != want {
			t.Errorf("%s: the control has the whole lab: %t; the fault arm: %t", step, control.Exclusive(), fault.Exclusive())
		}
	}
}
