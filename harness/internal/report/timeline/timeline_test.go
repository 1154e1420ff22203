package timeline

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

func at(second int) time.Time { return time.Date(2026, 1, 1, 0, 0, second, 0, time.UTC) }

func object(second int, kind, name, content string) history.Entry {
	return history.Entry{Time: at(second), Object: &history.Object{Kind: kind, Name: name, Content: json.RawMessage(content)}}
}

func build(entries ...history.Entry) *Timeline {
	t := &Timeline{}
	t.Add(history.Entry{Time: at(0), Began: &history.Began{Symptom: true}})
	for _, e := range append(entries, history.Entry{Time: at(30), Ended: true}, history.Entry{Time: at(99), Trouble: "cleaning up"}) {
		t.Add(e)
	}
	return t
}

func wantLanes(t *testing.T, timeline *Timeline, want ...string) {
	t.Helper()
	var got []string
	for _, group := range Groups {
		lanes, _ := timeline.In(group, mostLanes)
		for _, lane := range lanes {
			for _, s := range timeline.Spans(lane) {
				got = append(got, fmt.Sprintf("%s %s %.0f-%.0f %s: %s", group, lane.Name, s.From.Seconds(), s.To.Seconds(), s.Tone, s.Text))
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAPodIsOverdueOnlyIfItOutstaysItsGrace(t *testing.T) {
	deleting := func(name string) history.Entry {
		return object(5, "Pod", name, `{"metadata":{"name":"`+name+`","deletionTimestamp":"2026-01-01T00:00:10Z"}}`)
	}
	gone := object(8, "Pod", "prompt", `{"metadata":{"name":"prompt"}}`)
	gone.Object.Deleted = true
	wantLanes(t, build(
		object(1, "Pod", "stuck", `{"metadata":{"name":"stuck"},"status":{"conditions":[{"type":"Ready","status":"True"}]}}`),
		deleting("stuck"), deleting("prompt"), gone, object(9, "Pod", "odd", `[]`)),
		"pods stuck 1-5 working: running", "pods stuck 5-20 waiting: terminating", "pods stuck 20-30 broken: overdue 10s+",
		"pods prompt 5-8 waiting: terminating")
}

func TestWorkloadsNodesAndGPUs(t *testing.T) {
	facts := func(second int, f nodefacts.Facts) history.Entry {
		return history.Entry{Time: at(second), Facts: &history.Facts{Node: "w1", Facts: f}}
	}
	wantLanes(t, build(
		object(1, "Node", "w1", `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`),
		object(1, "Job", "train", `{"spec":{"suspend":true}}`),
		object(2, "Workload", "w", `{"status":{"conditions":[{"type":"Admitted","status":"True"}]}}`),
		object(2, "JobSet", "set", `{"status":{"restarts":2}}`),
		object(3, "Job", "train", `{"status":{"active":2}}`),
		facts(4, nodefacts.Facts{GPUs: []nodefacts.GPU{{Processes: []nodefacts.GPUProcess{{PID: 1}}}, {Index: 1}}}),
		facts(6, nodefacts.Facts{Mounts: []nodefacts.Mount{{State: nodefacts.Dead}}, GPUs: []nodefacts.GPU{{}, {Index: 1, Lost: true, XIDs: []int{79}}}})),
		"workloads job/train 1-3 waiting: suspended", "workloads job/train 3-30 working: 2 active",
		"workloads workload/w 2-30 working: admitted", "workloads jobset/set 2-30 working: restart 2",
		"nodes w1 1-30 idle: ready", "nodes w1 kernel 6-30 broken: 1 dead mount",
		"GPUs w1 4-6 working: 1/2 used", "GPUs w1 6-30 broken: GPU 1 lost (XID 79), 0/2 used")
}

func TestSlurmAndCondor(t *testing.T) {
	wantLanes(t, build(
		object(1, "Scheduler", "", `{"slurm":{"nodes":[{"name":"w1","state":["MIXED"]}],"jobs":[{"id":1,"name":"train","state":"RUNNING"}]}}`),
		object(9, "Scheduler", "", `{"slurm":{"nodes":[{"name":"w1","state":["IDLE","DRAIN"],"reason":"Kill task failed"}]}}`)),
		"jobs train (1) 1-9 working: running", "nodes w1 1-9 working: mixed", "nodes w1 9-30 broken: Kill task failed: idle+drain")
	wantLanes(t, build(object(1, "Scheduler", "", `{"condorJobs":[{"name":"a","state":"RUNNING","starts":2},{"name":"a","state":"IDLE"}]}`)),
		"jobs a 1-30 working: running, start 2", "jobs a 1-30 waiting: idle")
}

func TestMarks(t *testing.T) {
	finding := &reports.Finding{ID: "stuck"}
	got := build(
		history.Entry{Time: at(2), Step: &history.Step{Phase: "when", Text: "submit"}},
		history.Entry{Time: at(7), Finding: finding},
		history.Entry{Time: at(8), Finding: finding},
		history.Entry{Time: at(10), Symptom: &history.Symptom{Onset: at(5), Seen: "stuck"}},
		history.Entry{Time: at(12), Action: "unmount"},
		history.Entry{Time: at(20), Outcome: &history.Outcome{Recovered: at(15)}}).Marks()
	want := []Mark{{Fault, 2 * time.Second, "submit"}, {Symptom, 5 * time.Second, "stuck"}, {Finding, 7 * time.Second, "stuck"},
		{Remedy, 12 * time.Second, "unmount"}, {Recovered, 15 * time.Second, ""}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestABusyArmIsBoundedAndKeepsWhatBroke(t *testing.T) {
	var entries []history.Entry
	for i := range 1000 {
		phase := "Pending"
		if i == 50 {
			phase = "Failed"
		}
		flapping := object(0, "Job", "j", fmt.Sprintf(`{"status":{"active":%d}}`, i))
		flapping.Time = at(0).Add(time.Duration(i) * time.Millisecond)
		entries = append(entries, flapping, object(0, "Pod", "", fmt.Sprintf(`{"metadata":{"name":"p%d"},"status":{"phase":%q}}`, i, phase)))
	}
	timeline := build(entries...)
	pods, omitted := timeline.In(Pods, 2)
	jobs, _ := timeline.In(Workloads, 1)
	if !timeline.Clipped || pods[1].Name != "p50" || omitted != mostLanes-3 || len(timeline.Spans(jobs[0])) > spansPerLane {
		t.Errorf("clipped %t, kept %s, left out %d, %d spans", timeline.Clipped, pods[1].Name, omitted, len(timeline.Spans(jobs[0])))
	}
}
