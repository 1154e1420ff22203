package detect

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

type signs = evidence.NodeSigns

func state(node string, minutesAgo int, s signs) evidence.NodeState {
	return evidence.NodeState{Time: ago(minutesAgo).Time, Node: node, NodeSigns: s}
}

func TestJobSetInterrupted(t *testing.T) {
	// The JobSet restarted ten minutes ago. Its worker ran on n1, and exited 1.
	restarted := func(change func(*evidence.Set, *corev1.Pod), states ...evidence.NodeState) evidence.Set {
		worker := pod("w", overdue(9))
		worker.Labels = map[string]string{jobset.JobSetNameKey: "js", restartAttemptLabel: "0"}
		worker.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, FinishedAt: ago(11)}}}}
		ev := evidence.Set{JobSets: []*jobset.JobSet{{ObjectMeta: named("js", 60)}}, GonePods: pods(worker), NodeStates: states,
			Interruptions: []evidence.Interruption{{Time: ago(10).Time, Namespace: "ns", JobSet: "js", What: "restart 1"}}}
		if change != nil {
			change(&ev, worker)
		}
		return ev
	}
	timedOut := func(ev *evidence.Set, _ *corev1.Pod) {
		ev.Logs = []evidence.Log{{PodUID: "w", Lines: []string{"Watchdog caught collective operation timeout: WorkNCCL"}}}
	}
	condition := func(kind corev1.PodConditionType, reason string) func(*evidence.Set, *corev1.Pod) {
		return func(_ *evidence.Set, p *corev1.Pod) {
			p.Status.Conditions = []corev1.PodCondition{{Type: kind, Reason: reason}}
		}
	}
	shutDown := func(spot bool) func(*evidence.Set, *corev1.Pod) {
		return func(ev *evidence.Set, _ *corev1.Pod) {
			ev.Disruptions = []evidence.Disruption{{Remark: evidence.Remark{Node: "n1"}, Kind: evidence.Shutdown, Time: ago(12).Time, Spot: spot}}
		}
	}
	is := func(cause string) []string { return []string{cause + " jobset/ns/js"} }
	spot := state("n1", 59, signs{Ready: true, Spot: true})
	cases{
		"notice":                    {restarted(timedOut, spot, state("n1", 12, signs{Ready: true, Spot: true, Notice: true})), is("spot-preemption confirmed")},
		"no notice":                 {restarted(nil, spot, state("n1", 12, signs{Spot: true})), is("spot-preemption likely")},
		"a crash on a spot node":    {restarted(nil, spot), is("application-error confirmed")},
		"maintenance":               {restarted(nil, state("n1", 12, signs{Notice: true, Maintenance: true})), is("maintenance confirmed")},
		"a lost node, then timeout": {restarted(timedOut, state("n1", 12, signs{})), is("host-failure likely")},
		"a shutdown":                {restarted(shutDown(false)), is("node-shutdown likely")},
		"a spot node's shutdown":    {restarted(shutDown(true)), is("spot-preemption likely")},
		"someone else's node":       {restarted(timedOut, state("n2", 12, signs{})), is("collective-timeout confirmed")},
		"an outage long before":     {restarted(timedOut, state("n1", 55, signs{}), state("n1", 54, signs{Ready: true})), is("collective-timeout confirmed")},
		"an outage well after":      {restarted(timedOut, state("n1", 2, signs{})), is("collective-timeout confirmed")},
		"drained":                   {restarted(condition(corev1.DisruptionTarget, "EvictionByEvictionAPI")), is("drained confirmed")},
		"unschedulable":             {restarted(condition(corev1.PodScheduled, corev1.PodReasonUnschedulable)), is("unschedulable confirmed")},
		"preempted by Kueue":        {restarted(func(ev *evidence.Set, _ *corev1.Pod) { ev.Interruptions[0].Eviction = "Preempted" }), is("evicted confirmed")},
		"no trace":                  {restarted(func(ev *evidence.Set, _ *corev1.Pod) { ev.GonePods = nil }), is("unknown likely")},
		"not settled yet":           {restarted(func(ev *evidence.Set, _ *corev1.Pod) { ev.Interruptions[0].Time = now }), nil},
		"never interrupted":         {restarted(func(ev *evidence.Set, _ *corev1.Pod) { ev.Interruptions = nil }, state("n1", 12, signs{})), nil},
	}.run(t, jobSetInterrupted)
}

func TestRepeatOffenderHost(t *testing.T) {
	outages := func(hostNow string, down signs, nodes []string, minutesAgo ...int) evidence.Set {
		ev := evidence.Set{Nodes: []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "n1", Labels: map[string]string{evidence.HostLabel: hostNow}}}}}
		down.Host = "h"
		for _, minutes := range minutesAgo {
			for _, s := range []signs{{Ready: true, Host: "h"}, down} {
				for _, node := range nodes {
					ev.NodeStates = append(ev.NodeStates, state(node, minutes, s))
				}
			}
		}
		return ev
	}
	one := []string{"n1"}
	cases{
		"three failures":          {outages("h", signs{}, one, 30, 20, 10), []string{"host-failure confirmed host/h"}},
		"two":                     {outages("h", signs{}, one, 20, 10), nil},
		"one, of three nodes":     {outages("h", signs{}, []string{"n1", "n2", "n3"}, 10), nil},
		"three maintenance stops": {outages("h", signs{Maintenance: true}, one, 30, 20, 10), nil},
		"three spot deaths":       {outages("h", signs{Spot: true}, one, 30, 20, 10), nil},
		"since moved":             {outages("other", signs{}, one, 30, 20, 10), nil},
	}.run(t, repeatOffenderHost)
}

func TestAHostWithRecordedFailuresHasItsRemedy(t *testing.T) {
	ev := evidence.Set{Nodes: []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "n1", Labels: map[string]string{evidence.HostLabel: "h"}}}}}
	// The last two are records of one outage.
	for _, minutes := range []int{50, 30, 10, 9} {
		ev.Disruptions = append(ev.Disruptions, evidence.Disruption{Remark: evidence.Remark{Node: "n1"}, Kind: evidence.NotReady, Host: "h", Time: ago(minutes).Time})
	}
	found := findingsOf(repeatOffenderHost, ev)
	if len(found) != 1 || found[0].Remedy != "quarantine-host" || found[0].Confidence != "likely" || len(FailuresByHost(&ev)["h"]) != 3 {
		t.Errorf("got %+v", found)
	}
}

func TestAPreemptibleNodeIsASpotNode(t *testing.T) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"cloud.google.com/gke-preemptible": "true"}}}
	if !evidence.SignsOf(node).Spot {
		t.Error("its preemptions would count against its host")
	}
}
