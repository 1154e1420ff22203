package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/collect/kube/kubetest"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/remedy"
)

const (
	brokenGPU     = "gpu/a/1"
	pluginRestart = "delete kube-system/nvidia-device-plugin-a-1"
	resetToTheEnd = "reset a 1; " + pluginRestart + "; uncordon a"
)

func withBrokenGPU(t *testing.T, recovery nodefacts.Recovery) (*fakeCluster, *Kubernetes) {
	f := newFakeCluster(t, "a")
	f.breakGPU("a", recovery)
	return f, f.kubernetes()
}

func named(id string) *remedy.Remedy {
	chosen, _ := remedy.Named(id)
	return &chosen
}

func failingHook(context.Context, ...string) error { return errors.New("no access") }

func TestThePolicyLimitsWhatIsDone(t *testing.T) {
	for name, test := range map[string]struct {
		policy         Policy
		nodes          []string
		steps, changes string
	}{
		"plans only":   {Policy{MaxRisk: "low"}, nil, "planned pod/team/p; planned pod/team/q; planned pod/team/r", ""},
		"applies":      {Policy{Apply: true, MaxRisk: "low"}, nil, "done pod/team/p; done pod/team/q; done pod/team/r", "unmount p; unmount q; unmount r"},
		"one node":     {Policy{Apply: true, MaxRisk: "low", MaxNodes: 1}, nil, "done pod/team/p; withheld pod/team/q; done pod/team/r", "unmount p; unmount r"},
		"chosen nodes": {Policy{Apply: true, MaxRisk: "low"}, []string{"b"}, "done pod/team/q", "unmount q"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeCluster(t, "a", "b")
			f.addStuckPod("p", "a")
			f.addStuckPod("q", "b")
			f.addStuckPod("r", "a")
			k := f.kubernetes()
			k.Policy = test.policy
			steps := f.expect(t.Context(), k, Selection{Nodes: test.nodes}, test.steps, test.changes)
			if Well(steps) != (name == "applies" || name == "chosen nodes") {
				t.Errorf("well: %t", Well(steps))
			}
		})
	}
}

func TestAPlanNamesItsEvictionsAndGoesToTheEnd(t *testing.T) {
	f, k := withBrokenGPU(t, nodefacts.NeedsReset)
	f.addWeb("web", "a")
	f.addWeb("elsewhere", "b")
	f.addBudget("web", 1)
	f.addNotebook()
	finished := kubetest.Pod("team", "finished", "a")
	finished.Status.Phase = corev1.PodSucceeded
	f.Put(finished)
	k.Drain = DrainOptions{Force: true, DeleteEmptyDirData: true}

	k.Apply = false
	plan := f.expectAll(k, "planned "+brokenGPU, "")[0].Plan
	want := `recover-gpu on gpu/a/1 (medium risk)
  since  GPU-1 needs a reset
  1.     cordon a
  2.     drain a
           evict other/notebook
           evict team/web
  3.     on a, reset GPU 1
  4.     restart the device plugin on a
  check  NVML reports no broken GPU, and 2 are allocatable
  5.     uncordon a
`
	if diff := cmp.Diff(want, plan.String()); diff != "" {
		t.Error(diff)
	}

	k.Apply = true
	f.expectAll(k, "done "+brokenGPU, "cordon a; evict team/web; evict other/notebook; "+resetToTheEnd)
	if node := f.node("a"); node.Spec.Unschedulable || len(node.Annotations) > 0 {
		t.Errorf("the node is left as %+v", node)
	}
	f.expectAll(k, "", "")
}

func TestEveryObstacleIsFoundBeforeAnythingIsChanged(t *testing.T) {
	forbid := func(method, suffix string) func(*fakeCluster, *Kubernetes) {
		return func(f *fakeCluster, _ *Kubernetes) {
			f.Refuse = func(r *http.Request) int {
				if r.Method == method && strings.HasSuffix(r.URL.Path, suffix) {
					return http.StatusForbidden
				}
				return 0
			}
		}
	}
	for name, test := range map[string]struct {
		arrange func(*fakeCluster, *Kubernetes)
		status  remedy.Status
		reasons []string
	}{
		"a bystander, and no nvidia-smi": {func(f *fakeCluster, _ *Kubernetes) {
			f.addNotebook()
			f.smi = "none"
		}, remedy.Refused, []string{"--force to override): other/notebook", "--delete-emptydir-data to override): other/notebook", "--hook reset-gpu=COMMAND"}},
		"only --force": {func(f *fakeCluster, k *Kubernetes) {
			f.addNotebook()
			k.Drain.Force = true
		}, remedy.Refused, []string{"--delete-emptydir-data"}},
		"only --delete-emptydir-data": {func(f *fakeCluster, k *Kubernetes) {
			f.addNotebook()
			k.Drain.DeleteEmptyDirData = true
		}, remedy.Refused, []string{"--force"}},
		"a DaemonSet":    {func(_ *fakeCluster, k *Kubernetes) { k.Drain.RefuseDaemonSets = true }, remedy.Refused, []string{"--ignore-daemonsets"}},
		"a spent budget": {func(f *fakeCluster, _ *Kubernetes) { f.addBudget("web", 0) }, remedy.Refused, []string{"team/web allows 0 evictions now"}},
		"a budget for one of two": {func(f *fakeCluster, _ *Kubernetes) {
			f.addWeb("web-2", "a")
			f.addBudget("web", 1)
		}, remedy.Refused, []string{"the plan needs 2: team/web, team/web-2"}},
		"two budgets": {func(f *fakeCluster, _ *Kubernetes) {
			f.addBudget("one", 1)
			f.addBudget("two", 1)
		}, remedy.Refused, []string{"both the PodDisruptionBudgets one and two"}},
		"no device plugin": {func(f *fakeCluster, _ *Kubernetes) {
			f.Delete(kubetest.Pod("kube-system", "nvidia-device-plugin-a-1", "a"))
		},
			remedy.Refused, []string{"0 DaemonSet pods"}},
		"a hook that is not there": {func(_ *fakeCluster, k *Kubernetes) {
			hooks := ShellHooks{remedy.ResetHook: "./no-such-script"}
			k.Hooks = hooks.Hooks()
			k.CheckHook = hooks.Check
		}, remedy.Refused, []string{`runs "./no-such-script"`}},
		"no right to evict":            {forbid(http.MethodPost, "/eviction"), remedy.Refused, []string{"would not evict team/web"}},
		"no right to cordon":           {forbid(http.MethodPatch, "/nodes/a"), remedy.Refused, []string{"would not let us cordon a"}},
		"no right to restart a plugin": {forbid(http.MethodDelete, "-plugin-a-1"), remedy.Refused, []string{"would not delete kube-system/"}},
		"no right to see budgets":      {forbid(http.MethodGet, "/poddisruptionbudgets"), remedy.Refused, []string{"listing the PodDisruptionBudgets"}},
		"a GPU that does not answer": {func(f *fakeCluster, _ *Kubernetes) {
			f.editFacts("a", func(facts *nodefacts.Facts) { facts.GPUs[0].Error = "Insufficient Permissions" })
		}, remedy.Refused, []string{"state of GPU 0"}},
		"too risky":      {func(_ *fakeCluster, k *Kubernetes) { k.MaxRisk = "low" }, remedy.Withheld, []string{"it needs --max-risk medium"}},
		"no reboot hook": {func(f *fakeCluster, _ *Kubernetes) { f.setGPU("a", nodefacts.NeedsReboot) }, remedy.Withheld, []string{"it needs --hook reboot=COMMAND"}},
	} {
		t.Run(name, func(t *testing.T) {
			f, k := withBrokenGPU(t, nodefacts.NeedsReset)
			f.addWeb("web", "a")
			test.arrange(f, k)
			expectText(t, f.expectAll(k, string(test.status)+" "+brokenGPU, "")[0].Reason, test.reasons...)
		})
	}
}

func TestADrainDoesNotWaitForAStuckPodUnlessTold(t *testing.T) {
	f, k := withBrokenGPU(t, nodefacts.NeedsReset)
	stuck := ownedBy("ReplicaSet", kubetest.StuckPod("team", "stuck", "a"))
	stuck.Status.Phase = corev1.PodRunning
	f.Put(stuck)
	only := Selection{Remedy: named("recover-gpu")}
	expectText(t, f.expect(t.Context(), k, only, "refused "+brokenGPU, "")[0].Reason, "team/stuck is stuck terminating")
	k.Drain.SkipWaitForDeleteTimeout = 60
	f.expect(t.Context(), k, only, "done "+brokenGPU, "cordon a; "+resetToTheEnd)
}

func TestNvidiaSMIIsFoundWhereGKEAndTheOperatorPutIt(t *testing.T) {
	for _, start := range []string{"env", "chroot"} {
		t.Run(start, func(t *testing.T) {
			f, k := withBrokenGPU(t, nodefacts.NeedsReset)
			f.smi = start
			f.expectAll(k, "done "+brokenGPU, "cordon a; "+resetToTheEnd)
		})
	}
}

func TestAPodThatThePlanDoesNotNameIsNotEvicted(t *testing.T) {
	f, k := withBrokenGPU(t, nodefacts.NeedsReset)
	f.addWeb("web", "a")
	k.Journal = func(entry Entry) error {
		if entry.Plan != nil {
			f.addNotebook()
		}
		return nil
	}
	expectText(t, f.expectAll(k, "failed "+brokenGPU, "cordon a")[0].Reason, "other/notebook has arrived")
}

func TestAFailureSaysWhatItLeftAndASecondRunFinishes(t *testing.T) {
	f, k := withBrokenGPU(t, nodefacts.NeedsReset)
	f.addWeb("web", "a")
	k.Hooks[remedy.ResetHook] = failingHook
	step := f.expectAll(k, "failed "+brokenGPU, "cordon a; evict team/web")[0]
	want := []string{
		"done: cordon a",
		"done: drain a",
		"not finished: on a, reset GPU 1",
		"not begun: restart the device plugin on a",
		"not begun: verify that NVML reports no broken GPU, and 2 are allocatable",
		"not begun: uncordon a",
		"team/web has gone",
		"a is cordoned, with Wedge's mark; run the same command again to finish, or give up with `kubectl uncordon a`",
	}
	if diff := cmp.Diff(want, step.State); diff != "" || step.Unverified {
		t.Error(diff, step)
	}
	f.expectAll(f.kubernetes(), "done "+brokenGPU, resetToTheEnd)
}

func TestASecondRunFinishesAfterAnInterruptAtAnyPoint(t *testing.T) {
	for _, test := range []struct{ after, first, steps, second string }{
		{"cordon a", "cordon a", "done " + brokenGPU, "evict team/web; " + resetToTheEnd},
		{"drain a", "cordon a; evict team/web", "done " + brokenGPU, resetToTheEnd},
		{"on a, reset GPU 1", "cordon a; evict team/web; reset a 1", "done gpu/a/GPU", pluginRestart + "; uncordon a"},
		// The finding has gone, and only the cordon tells of the remedy.
		{"restart the device plugin on a", "cordon a; evict team/web; reset a 1; " + pluginRestart, "done node/a", "uncordon a"},
	} {
		t.Run(test.after, func(t *testing.T) {
			f, k := withBrokenGPU(t, nodefacts.NeedsReset)
			f.addWeb("web", "a")
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			previous := ""
			k.Journal = func(entry Entry) error {
				if previous == test.after {
					interrupt()
				}
				if entry.Action != nil {
					previous = entry.Action.Description
				}
				return nil
			}
			step := f.expect(ctx, k, Selection{}, "failed "+brokenGPU, test.first)[0]
			expectText(t, step.Reason+strings.Join(step.State, "\n"), "interrupted", "done: "+test.after, "a is cordoned, with Wedge's mark")
			f.expectAll(f.kubernetes(), test.steps, test.second)
		})
	}
}

func TestSomeoneElsesCordonStays(t *testing.T) {
	byHand := func(node *corev1.Node) { kubetest.Cordon(node, "kubectl-cordon") }
	t.Run("from the start", func(t *testing.T) {
		f, k := withBrokenGPU(t, nodefacts.NeedsReset)
		f.editNode("a", byHand)
		step := f.expectAll(k, "done "+brokenGPU, "reset a 1; "+pluginRestart)[0]
		expectText(t, strings.Join(step.State, ""), "a stays cordoned")
	})
	t.Run("over a mark that was left behind", func(t *testing.T) {
		f, k := withBrokenGPU(t, nodefacts.NeedsReset)
		k.Hooks[remedy.ResetHook] = failingHook
		f.expectAll(k, "failed "+brokenGPU, "cordon a")
		f.setGPU("a", nodefacts.NeedsNothing)
		f.editNode("a", func(node *corev1.Node) { node.Status.Allocatable = kubetest.GPUs(2) })
		f.editNode("a", byHand)
		f.expectAll(f.kubernetes(), "", "")
	})
	t.Run("made while the plan runs", func(t *testing.T) {
		f, k := withBrokenGPU(t, nodefacts.NeedsReset)
		k.Hooks[remedy.ResetHook] = func(context.Context, ...string) error {
			f.setGPU("a", nodefacts.NeedsNothing)
			f.editNode("a", byHand)
			return nil
		}
		step := f.expectAll(k, "done "+brokenGPU, "cordon a; "+pluginRestart+"; patch a")[0]
		expectText(t, strings.Join(step.State, ""), "a stays cordoned")
	})
}

func TestANodeIsUncordonedOnlyAfterTheRebootThatItsHookAskedFor(t *testing.T) {
	f, k := withBrokenGPU(t, nodefacts.NeedsReboot)
	var asked atomic.Bool
	var readsSince atomic.Int32
	k.Hooks[remedy.RebootHook] = func(_ context.Context, args ...string) error {
		f.Note("reboot " + strings.Join(args, " "))
		asked.Store(true)
		return nil
	}
	f.beforeRead = func() bool {
		// The node is still up at the first look, and goes down during the second.
		if !asked.Load() || readsSince.Add(1) != 2 {
			return true
		}
		f.setGPU("a", nodefacts.NeedsNothing)
		f.startPlugin("a")
		f.Note("booted")
		return false
	}
	f.expectAll(k, "done "+brokenGPU, "cordon a; reboot a; booted; uncordon a")
}

func TestAQuarantineFromEventsIsFinishedAfterTheyHaveExpired(t *testing.T) {
	f := newFakeCluster(t, "a", "b")
	events := f.addFailingHost("a", "b")
	f.addWeb("web-a", "a")
	f.addWeb("web-b", "b")
	k := f.kubernetes()
	recreate := func(ctx context.Context, args ...string) error {
		f.moveTo("good", args[0])
		f.Note("recreate " + args[0])
		return ctx.Err()
	}
	k.Hooks[remedy.RecreateHook] = func(ctx context.Context, args ...string) error {
		if args[0] == "b" {
			return failingHook(ctx)
		}
		return recreate(ctx, args...)
	}
	f.addBudget("web", 1)
	expectText(t, f.expectAll(k, "refused host/bad", "")[0].Reason, "the plan needs 2")
	f.addBudget("web", 2)
	f.expectAll(k, "failed host/bad", "cordon a; cordon b; evict team/web-a; evict team/web-b; recreate a")

	for _, event := range events {
		f.Delete(event)
	}
	k.Hooks[remedy.RecreateHook] = recreate
	f.expectAll(k, "done host/bad", "recreate b; uncordon b; uncordon a")
}

func TestTheNewHostIsNotBlamedForTheOldOnesFailures(t *testing.T) {
	f := newFakeCluster(t, "a")
	f.addFailingHost("a")
	k := f.kubernetes()
	k.Hooks[remedy.RecreateHook] = func(_ context.Context, args ...string) error {
		f.moveTo("good", args[0])
		return errors.New("the connection was lost")
	}
	f.expectAll(k, "failed host/bad", "cordon a")
	f.expectAll(k, "done host/bad", "uncordon a")
	f.expectAll(k, "", "")
}

func TestAfterAFailureTheOtherPlansAreListedAndNotTried(t *testing.T) {
	f := newFakeCluster(t, "a", "b")
	f.breakGPU("a", nodefacts.NeedsReset)
	f.breakGPU("b", nodefacts.NeedsReset)
	k := f.kubernetes()
	k.Hooks[remedy.ResetHook] = failingHook
	f.expectAll(k, "failed gpu/a/1; withheld gpu/b/1", "cordon a")
}

func TestFindingsThatStayAreListed(t *testing.T) {
	t.Run("with no remedy", func(t *testing.T) {
		f := newFakeCluster(t, "a")
		f.addStuckPod("p", "a")
		rejected := kubetest.Pod("team", "rejected", "a")
		rejected.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfnvidia.com/gpu"}
		f.Put(rejected)
		steps := f.expectAll(f.kubernetes(), "done pod/team/p; no-remedy pod/team/rejected", "unmount p")
		if Well(steps) || steps[1].Finding != "gpu-admission-failed" {
			t.Errorf("got %+v", steps)
		}
	})
	t.Run("with a remedy that finds nothing to do", func(t *testing.T) {
		f, k := withBrokenGPU(t, nodefacts.NeedsNothing)
		expectText(t, f.expectAll(k, "refused gpu/a/GPU", "")[0].Reason, "recover-gpu finds nothing to do, and yet")
	})
	t.Run("on a node whose NVML fails", func(t *testing.T) {
		f, k := withBrokenGPU(t, nodefacts.NeedsReset)
		f.editFacts("a", func(facts *nodefacts.Facts) { facts.GPUs = nil })
		expectText(t, f.expectAll(k, "refused gpu/a/GPU", "")[0].Reason, "NVML cannot be read on a")
	})
}

func TestAFindingWhoseRemedyMustBeAimedSaysHow(t *testing.T) {
	skew := detect.Finding{ID: "agent-version-skew", Subject: "node/a", Remedy: "restart-pods"}
	if jobs := (Selection{}).jobs(detect.Input{Set: &evidence.Set{}}, []detect.Finding{skew}); len(jobs) > 0 {
		t.Errorf("it is planned for %s", jobs[0].subject)
	}
	expectText(t, noRemedy(skew).Reason, "--remedy restart-pods --subject pod/NAMESPACE/NAME")
}

func TestARemedyCanBeAimed(t *testing.T) {
	f := newFakeCluster(t, "a")
	f.addWeb("web", "a")
	f.addStuckPod("p", "a")
	f.Changed = func(change string) {
		if change == "delete team/web" {
			f.addWeb("successor", "a")
		}
	}
	k := f.kubernetes()
	f.expect(t.Context(), k, Selection{Remedy: named("restart-pods"), Subjects: []string{"pod/team/web"}}, "done pod/team/web", "delete team/web")
	f.expect(t.Context(), k, Selection{Remedy: named("force-delete")}, "done pod/team/p", "delete team/p")

	for _, mistake := range []Selection{
		{Remedy: named("restart-pods"), Subjects: []string{"pod/team/successor", "pod/team/wbe"}},
		{Remedy: named("restart-pods"), Subjects: []string{"successor"}},
		{Remedy: named("quarantine-host"), Subjects: []string{"host/"}},
		{Nodes: []string{"c"}},
	} {
		_, err := k.Remediate(t.Context(), mistake)
		if _, named := errors.AsType[SelectionError](err); !named || len(f.Changes()) != 2 {
			t.Errorf("%+v: got %v, after %q", mistake, err, f.Changes())
		}
	}
}

func TestACheckThatFailsIsToldFromAnActionThatFails(t *testing.T) {
	f := newFakeCluster(t, "a")
	pod := kubetest.StuckPod("team", "p", "a")
	k := f.kubernetes()
	k.Timeout = time.Nanosecond
	k.Read = func(context.Context) (detect.Input, error) {
		return detect.Input{Set: &evidence.Set{Pods: []*corev1.Pod{pod}}}, nil
	}
	step, err := k.Run(t.Context(), *named("force-delete"), "pod/team/p")
	if err != nil || step.Status != remedy.Failed || !step.Unverified {
		t.Errorf("got %+v, %v", step, err)
	}
}

func TestEachActionIsRecordedAndThenItsOutcome(t *testing.T) {
	f, k := withBrokenGPU(t, nodefacts.NeedsReset)
	f.addWeb("web", "a")
	var record bytes.Buffer
	k.Journal = JournalTo(&record, "ours")
	f.expectAll(k, "done "+brokenGPU, "cordon a; evict team/web; "+resetToTheEnd)
	var lines []journalLine
	for text := range bytes.Lines(record.Bytes()) {
		var line journalLine
		if err := json.Unmarshal(text, &line); err != nil || line.Subject != brokenGPU || line.Cluster != "ours" || line.Time.IsZero() {
			t.Fatalf("%s: %v", text, err)
		}
		lines = append(lines, line)
	}
	if len(lines) != 6 || lines[1].Action != "drain a" || lines[1].Evicts[0] != "team/web" || lines[5].Step.Status != remedy.Done {
		t.Error(record.String())
	}
}

func TestWhatCannotBeRecordedIsNotDone(t *testing.T) {
	f, k := withBrokenGPU(t, nodefacts.NeedsReset)
	k.Journal = func(entry Entry) error {
		if entry.Plan != nil {
			return nil
		}
		return errors.New("the disk is full")
	}
	if steps, err := k.Remediate(t.Context(), Selection{}); err == nil || Well(steps) || len(f.Changes()) > 0 {
		t.Errorf("got %v, and changed %q", err, f.Changes())
	}
}

func TestEvictPodsKeepsToItsNamespaceAndNode(t *testing.T) {
	f := newFakeCluster(t, "a")
	f.addNotebook()
	f.Put(kubetest.Pod("other", "elsewhere", "b"))
	f.Put(kubetest.Pod("team", "bare", "a"))
	err := EvictPods(t.Context(), f.kubernetes().API, "other", "a", time.Minute)
	if diff := cmp.Diff([]string{"evict other/notebook"}, f.Changes()); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
