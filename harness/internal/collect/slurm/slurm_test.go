package slurm

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/evidence"
)

func TestPeoplesWordsAreNotFields(t *testing.T) {
	const record = "NodeName=n1 Arch=x86_64\n   State=DOWN* ThreadsPerCore=1\n   Reason=was State=IDLE [ana@2026-05-04T07:11:03]\n   Comment=NodeName=n2\n"
	want := evidence.SlurmNode{Name: "n1", HostName: "n1", State: []string{"DOWN", "NOT_RESPONDING"}, Reason: "was State=IDLE"}
	if diff := cmp.Diff([]evidence.SlurmNode{want}, ParseNodes(record)); diff != "" {
		t.Error(diff)
	}
	node, since := ParseRecord(strings.Join(strings.Fields(record), " "))
	if diff := cmp.Diff(want, node); diff != "" || since != "2026-05-04T07:11:03" {
		t.Errorf("on one line: since %s; %s", since, diff)
	}
}

func TestHistoryHasTheWantedNodesAndTheLastOfTheirJobStarts(t *testing.T) {
	const log = `[2026-05-04T07:00:00.000] sched: Allocate JobId=1 NodeList=n[1-2] #CPUs=2 Partition=gpu
[2026-05-04T07:01:00.000] sched/backfill: _start_job: Started JobId=2 in gpu on n1
[2026-05-04T07:02:00.000] update_node: node n1 reason set to: node n1 returned to service
[2026-05-04T07:03:00.000] update_node: node n1 state set to IDLE
`
	lines := strings.Split(log, "\n")
	history := map[string][]evidence.SlurmEvent{"n1": nil}
	at := func(minute int) time.Time { return time.Date(2026, 5, 4, 7, minute, 0, 0, time.UTC) }
	err := ReadHistory(strings.NewReader(log), time.UTC, history)
	want := []evidence.SlurmEvent{{Time: at(1), Line: lines[1]}, {Time: at(2), Line: lines[2], Reason: "node n1 returned to service"}, {Time: at(3), Line: lines[3], Resumed: true}}
	if diff := cmp.Diff(map[string][]evidence.SlurmEvent{"n1": want}, history); diff != "" || err != nil {
		t.Error(err, diff)
	}
}
