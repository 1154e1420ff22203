package cluster

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/remedy"
)

func twoStuckNodes() *server {
	s := newServer()
	for _, name := range []string{"a", "b"} {
		s.addNode("host-"+name, 1)
		s.addStuckPod("ns", name, "host-"+name)
	}
	return s
}

func lostGPU() *server {
	s := newServer()
	s.addNode("host-a", 0)
	s.facts["host-a"] = nodefacts.Facts{GPUs: []nodefacts.GPU{{UUID: "GPU-0", Lost: true, Recovery: nodefacts.NeedsReboot}}}
	return s
}

func TestRemediateKeepsToItsPolicy(t *testing.T) {
	reboot := map[string]string{remedy.RebootHook: "echo no access to; exit 7; :"}
	for name, test := range map[string]struct {
		server         *server
		policy         Policy
		steps, changes []string
		well           bool
	}{
		"plans only": {server: twoStuckNodes(), policy: Policy{MaxRisk: "high", MaxNodes: 2}, steps: []string{"planned", "planned"}},
		"applies":    {twoStuckNodes(), Policy{Apply: true, MaxRisk: "low", MaxNodes: 2}, []string{"done", "done"}, []string{"unmount a", "unmount b"}, true},
		"one node": {twoStuckNodes(), Policy{Apply: true, MaxRisk: "low", MaxNodes: 1},
			[]string{"done", "withheld it would touch more than --max-nodes 1"}, []string{"unmount a"}, false},
		"two pods on one node": {twoTenants(), Policy{Apply: true, MaxRisk: "low", MaxNodes: 1}, []string{"done", "done"}, []string{"unmount ours", "unmount theirs"}, true},
		"chosen nodes":         {twoStuckNodes(), Policy{Apply: true, MaxRisk: "low", MaxNodes: 2, Nodes: []string{"host-b"}}, []string{"done"}, []string{"unmount b"}, true},
		"high risk":            {server: lostGPU(), policy: Policy{Apply: true, MaxRisk: "medium", MaxNodes: 1, Hooks: reboot}, steps: []string{"withheld it needs --max-risk high"}},
		"no hook":              {server: lostGPU(), policy: Policy{Apply: true, MaxRisk: "high", MaxNodes: 1}, steps: []string{"withheld it needs --hook reboot=COMMAND"}},
		"the hook fails, and the node stays cordoned": {lostGPU(), Policy{Apply: true, MaxRisk: "high", MaxNodes: 1, Hooks: reboot},
			[]string{"failed could not reboot host-a, and stopped there"}, []string{`patch host-a {"spec": {"unschedulable": true}}`}, false},
	} {
		t.Run(name, func(t *testing.T) {
			var journal bytes.Buffer
			test.policy.Journal = &journal
			steps, well, err := withAgents(connect(t, test.server)).Remediate(t.Context(), test.policy)
			must(t, err)
			var got []string
			for _, step := range steps {
				reason, _, _ := strings.Cut(step.Reason, ":")
				got = append(got, strings.TrimSpace(string(step.Status)+" "+reason))
			}
			if diff := cmp.Diff(test.steps, got) + cmp.Diff(test.changes, test.server.changes); diff != "" || well != test.well || (journal.Len() > 0) != (test.changes != nil) {
				t.Errorf("well: %v, recorded: %s\n%s", well, &journal, diff)
			}
		})
	}
}

func TestEachActionIsRecordedAndThenItsOutcome(t *testing.T) {
	var journal bytes.Buffer
	c := withAgents(connect(t, twoStuckNodes()))
	_, _, err := c.Remediate(t.Context(), Policy{Apply: true, MaxRisk: "low", MaxNodes: 1, Journal: &journal})
	must(t, err)
	var entries []JournalEntry
	for line := range bytes.Lines(journal.Bytes()) {
		var entry JournalEntry
		must(t, json.Unmarshal(line, &entry))
		entries = append(entries, entry)
	}
	if len(entries) != 2 || !strings.Contains(entries[0].Action, "umount -l /pods/a") || entries[1].Step.Status != remedy.Done ||
		slices.ContainsFunc(entries, func(e JournalEntry) bool {
			return e.Subject != "pod/ns/a" || e.Cluster != c.api.Config.Host || e.Time.IsZero()
		}) {
		t.Error(journal.String())
	}
}

func TestWhatCannotBeRecordedIsNotDone(t *testing.T) {
	s := twoStuckNodes()
	reader, closed := io.Pipe()
	must(t, reader.Close())
	if _, well, err := withAgents(connect(t, s)).Remediate(t.Context(), Policy{Apply: true, MaxRisk: "low", MaxNodes: 2, Journal: closed}); err == nil || well || s.changes != nil {
		t.Errorf("got %v, and changed %q", err, s.changes)
	}
}
