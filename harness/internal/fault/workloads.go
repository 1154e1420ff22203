package fault

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/watch"
)

func init() { register(&Suspend{}, &Resume{}, &Preempt{}) }

// A Managed is something that Kueue manages. A plain value is the object.
type Managed struct {
	// Its owner, such as `job/NAME`, `jobset/NAME` or `pod/NAME`, or else `workload/NAME`.
	Object scenario.Object `json:"object"`
}

func (Managed) ShortKey() string { return "object" }

// Suspend has Kueue evict and suspend something, by deactivating its Workload. A plain value is the object.
type Suspend struct{ Managed }

func (*Suspend) Verb() scenario.Verb { return scenario.Verb{Name: "suspend"} }

func (s *Suspend) run(ctx context.Context, step *stepRun) error { return s.setActive(ctx, step, false) }

// Resume activates its Workload again, and waits until Kueue has admitted it. A plain value is the object.
type Resume struct{ Managed }

func (*Resume) Verb() scenario.Verb { return scenario.Verb{Name: "resume"} }

func (r *Resume) run(ctx context.Context, step *stepRun) error { return r.setActive(ctx, step, true) }

// setActive changes only the Workload. Evicting, suspending and admitting are Kueue's own work.
func (m *Managed) setActive(ctx context.Context, step *stepRun, active bool) error {
	var workload *kueue.Workload
	err := step.await(ctx, fmt.Sprintf("Kueue to make a Workload for %s; does it have a queue-name label?", m.Object), func(o *watch.Observation) bool {
		workload = workloadOf(o, m.Object)
		return workload != nil
	})
	if err != nil {
		return err
	}
	if err := step.merge(ctx, workload.DeepCopy(), fmt.Sprintf(`{"spec": {"active": %t}}`, active)); err != nil {
		return err
	}
	effect := "suspend"
	if active {
		effect = "admit"
	}
	return step.await(ctx, fmt.Sprintf("Kueue to %s %s", effect, m.Object), func(o *watch.Observation) bool {
		w := workloadOf(o, m.Object)
		if w == nil {
			return !active // a plain pod's Workload goes with it
		}
		suspended, canTell := ownerSuspended(o.Input.State, w)
		return meta.IsStatusConditionTrue(w.Status.Conditions, kueue.WorkloadQuotaReserved) == active && (!canTell || suspended != active)
	})
}

func workloadOf(o *watch.Observation, owner scenario.Object) *kueue.Workload {
	kind, name := owner.Split()
	for _, w := range slices.Backward(o.Evidence.Workloads) { // an owner's earlier Workloads may linger, finished
		isOwner := func(ref metav1.OwnerReference) bool { return strings.EqualFold(ref.Kind, kind) && ref.Name == name }
		if kind == "workload" && w.Name == name || slices.ContainsFunc(w.OwnerReferences, isOwner) {
			return w
		}
	}
	return nil
}

// ownerSuspended can tell only of a Job or a JobSet.
func ownerSuspended(state *condition.State, workload *kueue.Workload) (suspended, canTell bool) {
	owner := evidence.Owner(workload)
	switch owner.Kind {
	case "JobSet":
		return slices.ContainsFunc(state.JobSets, func(j condition.JobSet) bool { return j.Name == owner.Name && j.Suspended }), true
	case "Job":
		return slices.ContainsFunc(state.Jobs, func(j condition.Job) bool { return j.Name == owner.Name && j.Suspended }), true
	}
	return false, false
}

// Preempt submits a one-pod Job of higher priority, which trains until the arm ends, and waits until Kueue has preempted something for it.
type Preempt struct {
	// The Job's name, and its pod's `app` label.
	Name scenario.Name `json:"name"`
	// A LocalQueue.
	Queue scenario.Name  `json:"queue"`
	GPUs  scenario.Count `json:"gpus"`

	Objects []scenario.Raw `json:"-"`
}

func (*Preempt) Verb() scenario.Verb { return scenario.Verb{Name: "preempt"} }

func (p *Preempt) Validate(source scenario.Source) {
	p.Objects = source.Builtin("workloads/preemptor.yaml", scenario.Params{
		"name":  scenario.TextParam(string(p.Name)),
		"queue": scenario.TextParam(string(p.Queue)),
		"gpus":  scenario.NumberParam(int(p.GPUs)),
	})
}

func (p *Preempt) run(ctx context.Context, step *stepRun) error {
	if err := step.apply(ctx, "", p.Objects); err != nil {
		return err
	}
	return step.await(ctx, fmt.Sprintf("Kueue to preempt a workload for %s; does it fit without?", p.Name), func(o *watch.Observation) bool {
		preemptor := workloadOf(o, scenario.Object("job/"+p.Name))
		return preemptor != nil && slices.ContainsFunc(o.Evidence.Workloads, func(victim *kueue.Workload) bool {
			c := meta.FindStatusCondition(victim.Status.Conditions, kueue.WorkloadPreempted)
			return c != nil && strings.Contains(c.Message, string(preemptor.UID))
		})
	})
}
