package remedy

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

type change = func(*evidence.Set)

func facts(f nodefacts.Facts) change {
	return func(ev *evidence.Set) { ev.Facts = map[string]nodefacts.Facts{"n1": f} }
}

func mounts(states ...nodefacts.MountState) change {
	var f nodefacts.Facts
	for _, state := range states {
		f.Mounts = append(f.Mounts, nodefacts.Mount{Path: "/m", Type: "fuse.x", PodUID: "p", State: state})
	}
	return facts(f)
}

func blocked(connection int) change {
	return facts(nodefacts.Facts{Blocked: []nodefacts.Task{{PodUID: "p", Mount: nodefacts.Mount{Connection: connection}}}})
}

func needs(recovery nodefacts.Recovery) change {
	return facts(nodefacts.Facts{GPUs: []nodefacts.GPU{{}, {Index: 1, Recovery: recovery}}})
}

func failures(count int) change {
	return func(ev *evidence.Set) {
		for i := range 2 * count {
			ev.NodeStates = append(ev.NodeStates, evidence.NodeState{Node: "n1", NodeSigns: evidence.NodeSigns{Host: "h", Ready: i%2 == 0}})
		}
	}
}

func TestPlans(t *testing.T) {
	running := func(ev *evidence.Set) { ev.Pods[0].DeletionTimestamp = nil }
	gone := func(ev *evidence.Set) { ev.Pods = nil }
	cordoned := func(ev *evidence.Set) { ev.Nodes[0].Spec.Unschedulable = true }
	const pod, nothing = "pod/ns/p", "nothing to do"
	for _, test := range []struct {
		remedy  Remedy
		subject string
		changes []change
		want    string
	}{
		{unmountDeadFuse, pod, []change{mounts(nodefacts.Dead)}, "low: on n1, ask the kernel again, then umount -l /m"},
		{unmountDeadFuse, pod, []change{mounts(nodefacts.Dead, nodefacts.Alive)}, "refused: the mount /m is alive"},
		{unmountDeadFuse, pod, []change{mounts(nodefacts.Hung)}, "refused: the mount /m is hung"},
		{unmountDeadFuse, pod, []change{mounts(nodefacts.Unknown)}, "refused: the mount /m is unknown"},
		{unmountDeadFuse, pod, []change{mounts(nodefacts.Dead), running}, "refused: the pod is not being deleted"},
		{unmountDeadFuse, pod, nil, "refused: the pod's node cannot be read"},
		{unmountDeadFuse, pod, []change{mounts()}, nothing},
		{unmountDeadFuse, pod, []change{gone}, nothing},
		{unmountDeadFuse, "node/n1", nil, "refused: it acts on pods"},
		{abortFuse, pod, []change{blocked(7)}, "medium: on n1, trace the process again, then write 1 to /sys/fs/fuse/connections/7/abort"},
		{abortFuse, pod, []change{blocked(0)}, "refused: process 0 cannot be traced"},
		{abortFuse, pod, []change{mounts(nodefacts.Hung), running}, "refused: no process of the pod is in D state"},
		{abortFuse, pod, []change{mounts()}, nothing},
		{forceDelete, pod, nil, "high: kubectl -n ns delete pod p --force"},
		{forceDelete, pod, []change{running}, "refused"},
		{restartPods, pod, nil, "refused: the pod belongs to no Deployment"},
		{recoverGPU, "gpu/n1/1", []change{needs(nodefacts.NeedsReset)}, "medium: cordon n1; drain n1; on n1, reset GPU 1; restart the device plugin on n1; uncordon n1."},
		{recoverGPU, "gpu/n1/1", []change{needs(nodefacts.NeedsReboot)}, "high: cordon n1; drain n1; reboot n1; uncordon n1."},
		{recoverGPU, "gpu/n1/1", []change{needs(nodefacts.NeedsReboot), cordoned}, "high: drain n1; reboot n1."},
		{recoverGPU, "gpu/n1/1", []change{needs(nodefacts.NeedsNothing)}, nothing},
		{quarantineHost, "host/h", []change{failures(2)}, "high: cordon n1; drain n1; have the provider recreate n1; uncordon n1. Physical host h has failed 2 times"},
		{quarantineHost, "node/n1", []change{failures(1)}, "refused: host h has 1 of the 2 failures"},
	} {
		ev := &evidence.Set{
			Pods:  []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: "p", DeletionTimestamp: &metav1.Time{}}, Spec: corev1.PodSpec{NodeName: "n1"}}},
			Nodes: []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "n1", Labels: map[string]string{evidence.HostLabel: "h"}}}},
		}
		for _, change := range test.changes {
			change(ev)
		}
		in := detect.Input{Set: ev, Thresholds: detect.Thresholds{HostFailures: 1}}
		plan, err := test.remedy.Plan(in, test.subject)
		var actions []string
		for _, action := range plan.Actions {
			actions = append(actions, action.Description)
		}
		got := plan.Risk + ": " + strings.Join(actions, "; ") + ". " + plan.Ticket
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			got = "refused: " + refusal.Reason
		} else if len(actions) == 0 {
			got = nothing
		} else if plan.Done(in) || len(plan.Preconditions) == 0 {
			t.Errorf("%s has no precondition, or its check passes before it has acted", test.remedy.ID)
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", test.remedy.ID, got, test.want)
		}
	}
}
