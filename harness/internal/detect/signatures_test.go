package detect

import (
	"slices"
	"strings"
	"testing"
)

func TestEverySignatureMatchesItsSampleFirst(t *testing.T) {
	for _, s := range signatures {
		if got := classify(s.In, s.Sample); got != s {
			t.Errorf("%q is matched by %+v", s.Sample, got)
		}
		if s.Source == "" {
			t.Errorf("%q has no source", s.Sample)
		}
		if s.ID == harmless || s.ID == unexplainedID || s.Recovery {
			continue
		}
		if !slices.Contains(IDs(), s.ID) || s.Cause != "" && !slices.Contains(Causes(s.ID), s.Cause) {
			t.Errorf("no detector declares %s / %s", s.ID, s.Cause)
		}
		if s.Summary == "" || s.Next == "" && s.In != holdReason {
			t.Errorf("%q lacks its summary or its next command", s.Sample)
		}
		for _, name := range templateName.FindAllString(s.Summary+s.Next, -1) {
			name = strings.Trim(name, "{}")
			if s.groups(s.Sample)[name] == "" && !slices.Contains([]string{"node", "namespace", "pod", "job", "where"}, name) {
				t.Errorf("%q gives no {%s}", s.Sample, name)
			}
		}
	}
}

func TestTheMainReasonOfTheScheduler(t *testing.T) {
	for message, want := range map[string]string{
		"0/9 nodes are available: 1 Insufficient cpu, 8 node(s) didn't match Pod's node affinity/selector.":                                        "insufficient-resources",
		"0/9 nodes are available: 6 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 3 node(s) didn't match node selector": "affinity",
		"0/9 nodes are available: 8 node(s) had untolerated taint {gpu: true}, 1 node(s) didn't match node selector.":                              "taint",
		"0/1 nodes are available: 1 node(s) had taint {node-role.kubernetes.io/master: }, that the pod didn't tolerate.":                           "taint",
		"0/2 nodes are available: 2 node(s) had volume node affinity conflict. preemption: 0/2 nodes are available: 2 Insufficient cpu.":           "volume",
	} {
		if got, _ := mainSchedulerReason(message); got == nil || got.Cause != want {
			t.Errorf("%s: got %+v", message, got)
		}
	}
}
