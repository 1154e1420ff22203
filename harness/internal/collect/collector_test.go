package collect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/collect/kube/kubetest"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/command"
)

const arm = "arm"

// A fixture is a collector on a fake API server, with all that it has reported.
type fixture struct {
	*kubetest.Server
	*Collector
	t *testing.T

	mu       sync.Mutex
	reported []string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return &fixture{Server: kubetest.New(t), t: t}
}

func (f *fixture) tryStart(scope Scope) error {
	api, err := kube.Connect(f.Kubeconfig())
	if err != nil {
		return err
	}
	scope.Namespace = arm
	scope.NodeLabels = labels.Set{"pool": arm}
	scope.LogDir = f.t.TempDir()
	scope.OnFacts = func(string, nodefacts.Facts) {}
	scope.OnObject = func(object client.Object, deleted bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		line := object.GetName()
		if deleted {
			line += " deleted"
		}
		f.reported = append(f.reported, line)
	}
	f.Collector, err = Start(f.t.Context(), api, scope)
	if err == nil {
		f.t.Cleanup(f.Stop)
	}
	return err
}

func (f *fixture) start(scope Scope) {
	f.t.Helper()
	if err := f.tryStart(scope); err != nil {
		f.t.Fatal(err)
	}
}

// await waits until describe gives what is wanted.
func (f *fixture) await(want string, describe func() string) {
	f.t.Helper()
	err := await.Every(f.t.Context(), 5*time.Millisecond, time.Minute, want, func(context.Context) error {
		if got := describe(); got != want {
			return errors.New(got)
		}
		return nil
	})
	if err != nil {
		f.t.Fatal(err)
	}
}

func names[T client.Object](objects []T) string {
	var all []string
	for _, object := range objects {
		all = append(all, object.GetName())
	}
	return strings.Join(all, " ")
}

// seeing describes a snapshot, or says why there is none.
func (f *fixture) seeing(describe func(*evidence.Set) string) func() string {
	return func() string {
		set, err := f.Snapshot()
		switch {
		case errors.Is(err, ErrSilent):
			return "silent"
		case err != nil:
			return err.Error()
		}
		return describe(set)
	}
}

func (f *fixture) podNames() string {
	return f.seeing(func(set *evidence.Set) string { return names(set.Pods) })()
}

func (f *fixture) reports() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(f.reported, ", ")
}

func poolNode(name, pool string) *corev1.Node {
	node := kubetest.Node(name)
	node.Labels = map[string]string{"pool": pool}
	return node
}

func custom(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

func TestItFollowsItsOwnNamespaceAndNodes(t *testing.T) {
	f := newFixture(t)
	f.Put(poolNode("ours", arm))
	f.Put(poolNode("theirs", "other"))
	f.Put(kubetest.Pod(arm, "first", "ours"))
	f.Put(kubetest.Pod("other", "foreign", "theirs"))
	f.start(Scope{})
	everything := f.seeing(func(set *evidence.Set) string {
		return fmt.Sprintf("nodes %s; pods %s; gone %s; %d states", names(set.Nodes), names(set.Pods), names(set.GonePods), len(set.NodeStates))
	})
	if got := everything(); got != "nodes ours; pods first; gone ; 1 states" {
		t.Errorf("just after Start: %s", got)
	}

	f.Put(kubetest.Pod(arm, "second", "ours"))
	f.Delete(kubetest.Pod(arm, "first", "ours"))
	down := poolNode("ours", arm)
	down.Status.Conditions = nil
	f.Put(down)
	f.await("nodes ours; pods second; gone first; 2 states", everything)
}

func TestAnAddOnMayComeLaterAndInItsOlderVersion(t *testing.T) {
	f := newFixture(t)
	f.start(Scope{})
	f.Install(kubetest.Resource{APIVersion: "kueue.x-k8s.io/v1beta1", Kind: "Workload", Name: "workloads"})
	f.Put(custom("kueue.x-k8s.io/v1beta1", "Workload", arm, "train"))
	f.await("train", f.seeing(func(set *evidence.Set) string { return names[*kueue.Workload](set.Workloads) }))
}

func TestFurtherKinds(t *testing.T) {
	f := newFixture(t)
	f.Install(kubetest.Resource{APIVersion: "example.test/v1", Kind: "Queue", Name: "queues", ClusterWide: true})
	f.Put(custom("example.test/v1", "Queue", "", "shared"))
	queue := evidence.Kind{Kind: "Queue"}
	bare := evidence.Kind{Kind: "Model"}
	versioned := evidence.Kind{APIVersion: "serving.test/v2", Kind: "Route"}
	f.start(Scope{Kinds: []evidence.Kind{queue, bare, versioned, queue}})
	objects := func() string {
		all := f.Objects()
		return fmt.Sprintf("%d kinds: %s; %s; %s; never served %v", len(all), names(all[queue]), names(all[bare]), names(all[versioned]), f.NeverServed())
	}
	if got := objects(); got != "3 kinds: shared; ; ; never served [Model serving.test/v2 Route]" || f.reports() != "shared" {
		t.Errorf("before the CRDs: %s; reported %s", got, f.reports())
	}

	f.Install(kubetest.Resource{APIVersion: "serving.test/v2", Kind: "Model", Name: "models"})
	f.Install(kubetest.Resource{APIVersion: "serving.test/v2", Kind: "Route", Name: "routes"})
	f.Put(custom("serving.test/v2", "Model", "other", "foreign"))
	f.Put(custom("serving.test/v2", "Model", arm, "llm"))
	f.Put(custom("serving.test/v2", "Route", arm, "front"))
	f.await("3 kinds: shared; llm; front; never served []", objects)

	f.Delete(custom("serving.test/v2", "Model", arm, "llm"))
	f.await("3 kinds: shared; ; front; never served []", objects)
	if !strings.HasSuffix(f.reports(), "llm deleted") {
		t.Errorf("reported %s", f.reports())
	}
}

func TestAKindInTwoGroupsNeedsItsAPIVersion(t *testing.T) {
	f := newFixture(t)
	f.Install(kubetest.Resource{APIVersion: "batch.volcano.sh/v1alpha1", Kind: "Job", Name: "jobs"})
	err := f.tryStart(Scope{Kinds: []evidence.Kind{{Kind: "Job"}}})
	if err == nil || !strings.Contains(err.Error(), "give one of: batch.volcano.sh/v1alpha1, batch/v1") {
		t.Errorf("got %v", err)
	}
	f.start(Scope{Kinds: []evidence.Kind{{APIVersion: "batch/v1", Kind: "Job"}}})
}

// outage returns a switch that makes the server refuse every request.
func (f *fixture) outage() func(on bool) {
	var down atomic.Bool
	f.Refuse = func(*http.Request) int {
		if down.Load() {
			return http.StatusServiceUnavailable
		}
		return 0
	}
	return func(on bool) {
		down.Store(on)
		if on {
			f.DropConnections()
		}
	}
}

func TestAnOutageGivesNoEvidenceAndThenWhatWasMissed(t *testing.T) {
	f := newFixture(t)
	outage := f.outage()
	f.Put(kubetest.Pod(arm, "a", ""))
	f.Put(kubetest.Pod(arm, "b", ""))
	f.start(Scope{})
	outage(true)
	f.await("silent", f.podNames)
	f.Delete(kubetest.Pod(arm, "a", ""))
	f.Put(kubetest.Pod(arm, "c", ""))
	outage(false)
	f.await("b c", f.podNames)
	if got := f.reports(); got != "a, b, a deleted, c" {
		t.Errorf("reported %s", got)
	}
}

func TestLogsAreSavedOnceAndKeptAfterKubeletLosesThem(t *testing.T) {
	f := newFixture(t)
	const written = "2026-01-01T00:00:01Z step 1\nkubelet's remark\n2026-01-01T00:00:02Z step 2\n"
	var opened atomic.Int32
	f.Log = func(string) string {
		if opened.Add(1) > 2 {
			return kubetest.LostLog
		}
		return written
	}
	pod := kubetest.Pod(arm, "train", "")
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", ContainerID: "containerd://abc", State: running}}
	f.Put(pod)
	f.start(Scope{})
	f.await("true", func() string { return fmt.Sprint(opened.Load() >= 2) })
	pod.DeletionTimestamp = kubetest.StuckPod("", "", "").DeletionTimestamp
	f.Put(pod)
	f.await("[step 1 step 2] "+kubetest.LostLog, f.seeing(func(set *evidence.Set) string { return fmt.Sprint(set.Logs[0].Lines, " ", set.Logs[0].Refusal) }))
	f.Stop()
	saved, err := os.ReadFile(filepath.Join(f.scope.LogDir, "train", "main-abc.log"))
	if want := strings.Replace(written, "kubelet's remark\n", "", 1); string(saved) != want {
		t.Errorf("saved %q, %v", saved, err)
	}
}

// A scriptedAgent prints what its script does.
type scriptedAgent struct {
	script string
	down   *atomic.Bool
}

func (a scriptedAgent) FactStream() command.Command { return command.New("sh", "-c", a.script) }
func (a scriptedAgent) Down() bool                  { return a.down.Load() }

func TestANodeThatCannotBeReadIsNoHealthyNode(t *testing.T) {
	f := newFixture(t)
	f.Put(poolNode("good", arm))
	f.Put(poolNode("bad", arm))
	var switchedOff atomic.Bool
	f.start(Scope{Nodes: map[string]FactSource{
		"good": scriptedAgent{`while echo '{"livePods": ["p"]}'; do sleep 1; done`, new(atomic.Bool)},
		"bad":  scriptedAgent{"exit 1", &switchedOff},
	}})
	facts := f.seeing(func(set *evidence.Set) string { return fmt.Sprint(len(set.Facts), set.Facts["good"].LivePods) })
	if got := facts(); got != "silent" {
		t.Errorf("got %s", got)
	}
	switchedOff.Store(true)
	f.await("1 [p]", facts)
}
