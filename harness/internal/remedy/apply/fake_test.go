package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect/cluster"
	"github.com/wedge/wedge/harness/internal/collect/kube/kubetest"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/remedy"
)

// A fakeCluster is an API server with a device plugin and an agent on each node. Remedies reach it as the command does.
type fakeCluster struct {
	*kubetest.Server
	t *testing.T
	// smi is the first word of the one way in which nvidia-smi starts on the nodes.
	smi string
	// beforeRead is called for each reading of a node, which fails if it returns false.
	beforeRead func() bool

	mu      sync.Mutex
	facts   map[string]nodefacts.Facts
	plugins int
}

func newFakeCluster(t *testing.T, nodes ...string) *fakeCluster {
	t.Parallel()
	f := &fakeCluster{Server: kubetest.New(t), t: t, smi: "nvidia-smi", beforeRead: func() bool { return true }, facts: map[string]nodefacts.Facts{}}
	f.Exec = f.exec
	f.Changed = func(change string) {
		if plugin, deleted := strings.CutPrefix(change, "delete kube-system/nvidia-device-plugin-"); deleted {
			node, _, _ := strings.Cut(plugin, "-")
			f.startPlugin(node)
		}
	}
	f.Put(&appsv1.DaemonSet{ObjectMeta: kubetest.Named("kube-system", "owner")})
	for _, name := range nodes {
		f.Put(kubetest.Node(name))
		f.setGPU(name, nodefacts.NeedsNothing)
		f.startPlugin(name)
	}
	return f
}

func ownedBy(kind string, pod *corev1.Pod) *corev1.Pod {
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: "owner", UID: "owner", Controller: new(true)}}
	return pod
}

func (f *fakeCluster) node(name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: kubetest.Named("", name)}
	f.Get(node)
	return node
}

func (f *fakeCluster) editNode(name string, edit func(*corev1.Node)) {
	node := f.node(name)
	edit(node)
	f.Put(node)
}

// startPlugin offers both GPUs, broken or not, as a new plugin does.
func (f *fakeCluster) startPlugin(node string) {
	f.mu.Lock()
	f.plugins++
	name := fmt.Sprintf("nvidia-device-plugin-%s-%d", node, f.plugins)
	f.mu.Unlock()
	f.Put(ownedBy("DaemonSet", kubetest.Pod("kube-system", name, node)))
	f.editNode(node, func(n *corev1.Node) { n.Status.Allocatable = kubetest.GPUs(2) })
}

func (f *fakeCluster) editFacts(node string, edit func(*nodefacts.Facts)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	facts := f.facts[node]
	edit(&facts)
	f.facts[node] = facts
}

func (f *fakeCluster) setGPU(node string, recovery nodefacts.Recovery) {
	f.editFacts(node, func(facts *nodefacts.Facts) {
		facts.GPUs = []nodefacts.GPU{{UUID: "GPU-0"}, {Index: 1, UUID: "GPU-1", Recovery: recovery}}
	})
}

func (f *fakeCluster) breakGPU(node string, recovery nodefacts.Recovery) {
	f.setGPU(node, recovery)
	f.editNode(node, func(n *corev1.Node) { n.Status.Allocatable = kubetest.GPUs(1) })
}

// addStuckPod adds one that a dead FUSE mount holds.
func (f *fakeCluster) addStuckPod(name, node string) {
	f.Put(kubetest.StuckPod("team", name, node))
	f.editFacts(node, func(facts *nodefacts.Facts) {
		facts.Mounts = append(facts.Mounts, nodefacts.Mount{Path: "/pods/" + name, Type: "fuse", State: nodefacts.Dead, PodUID: name})
	})
}

// addWeb adds a pod that may be evicted, with the label app=web.
func (f *fakeCluster) addWeb(name, node string) {
	pod := ownedBy("ReplicaSet", kubetest.Pod("team", name, node))
	pod.Labels = map[string]string{"app": "web"}
	f.Put(pod)
}

// addNotebook adds a pod on node a that has no controller, and keeps its work in an emptyDir.
func (f *fakeCluster) addNotebook() {
	pod := kubetest.Pod("other", "notebook", "a")
	pod.Spec.Volumes = []corev1.Volume{{Name: "work", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	f.Put(pod)
}

func (f *fakeCluster) addBudget(name string, allowed int32) {
	f.Put(&policyv1.PodDisruptionBudget{
		ObjectMeta: kubetest.Named("team", name),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}},
		Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: allowed, DesiredHealthy: 1, CurrentHealthy: 1 + allowed},
	})
}

// addFailingHost puts the nodes on one host, for which events record three outages.
func (f *fakeCluster) addFailingHost(nodes ...string) (events []*corev1.Event) {
	for _, name := range nodes {
		f.moveTo("bad", name)
	}
	for i := range 3 {
		event := &corev1.Event{
			ObjectMeta:     kubetest.Named("default", fmt.Sprint("outage-", i)),
			InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: nodes[0]},
			Reason:         "NodeNotReady",
			LastTimestamp:  metav1.NewTime(time.Now().Add(-time.Duration(i+1) * 15 * time.Minute)),
		}
		f.Put(event)
		events = append(events, event)
	}
	return events
}

func (f *fakeCluster) moveTo(host, node string) {
	f.editNode(node, func(n *corev1.Node) { n.Labels = map[string]string{evidence.HostLabel: host} })
}

func (f *fakeCluster) exec(node string, command []string) (output string, status int) {
	last := command[len(command)-1]
	var action nodeops.Action
	switch {
	case last == "watch":
		if !f.beforeRead() {
			return "the container has gone", 137
		}
		f.editFacts(node, func(facts *nodefacts.Facts) {
			text, _ := json.Marshal(facts)
			output = string(text)
		})
	case command[0] == "nsenter" && command[slices.Index(command, "--")+1] != f.smi:
		return "not found", 127
	case slices.Contains(command, "--gpu-reset"):
		f.setGPU(node, nodefacts.NeedsNothing)
		f.Note("reset " + node + " " + last)
	case json.Unmarshal([]byte(last), &action) == nil && action.UnmountDead != nil:
		f.editFacts(node, func(facts *nodefacts.Facts) {
			facts.Mounts = slices.DeleteFunc(facts.Mounts, func(m nodefacts.Mount) bool { return m.PodUID == action.UnmountDead.UID })
		})
		f.Note("unmount " + action.UnmountDead.UID)
	}
	return output, 0
}

// kubernetes may do anything, on any number of nodes, and has no hook.
func (f *fakeCluster) kubernetes() *Kubernetes {
	c, err := cluster.Connect(f.Kubeconfig(), "")
	if err != nil {
		f.t.Fatal(err)
	}
	c.Agents = &cluster.Agents{Image: "image", Program: func(context.Context, bool) (string, error) { return os.DevNull, nil }}
	return &Kubernetes{
		API:             c.API,
		Read:            c.Read,
		Nodes:           AgentPods{c},
		Hooks:           map[string]Hook{},
		NodeStatusEvery: time.Nanosecond,
		Policy:          Policy{Apply: true, MaxRisk: "high"},
	}
}

// expect runs a remediation, and compares its steps, as "STATUS SUBJECT", and what it has changed.
func (f *fakeCluster) expect(ctx context.Context, k *Kubernetes, selection Selection, wantSteps, wantChanges string) []remedy.Step {
	f.t.Helper()
	before := len(f.Changes())
	steps, err := k.Remediate(ctx, selection)
	if err != nil {
		f.t.Fatal(err)
	}
	var got []string
	for _, step := range steps {
		got = append(got, string(step.Status)+" "+step.Subject)
	}
	diff := cmp.Diff(wantSteps, strings.Join(got, "; ")) + cmp.Diff(wantChanges, strings.Join(f.Changes()[before:], "; "))
	if diff != "" {
		f.t.Fatalf("%s\nsteps: %+v", diff, steps)
	}
	return steps
}

func (f *fakeCluster) expectAll(k *Kubernetes, wantSteps, wantChanges string) []remedy.Step {
	f.t.Helper()
	return f.expect(f.t.Context(), k, Selection{}, wantSteps, wantChanges)
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
