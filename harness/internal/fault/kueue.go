package fault

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/watch"
)

func workloadOf(o *watch.Observation, owner scenario.Object) *kueue.Workload {
	kind, name := owner.Split()
	for _, w := range o.Evidence.Workloads {
		if ref := evidence.Owner(w); strings.EqualFold(ref.Kind, kind) && ref.Name == name {
			return w
		}
	}
	return nil
}

func suspended(state *condition.State, object scenario.Object) bool {
	kind, name := object.Split()
	if kind == "jobset" {
		return slices.ContainsFunc(state.JobSets, func(j condition.JobSet) bool { return j.Name == name && j.Suspended })
	}
	return slices.ContainsFunc(state.Jobs, func(j condition.Job) bool { return j.Name == name && j.Suspended })
}

// setActive changes only the Workload. Evicting, suspending and admitting are Kueue's own work.
func (r *Runner) setActive(ctx context.Context, owner scenario.Object, active bool) error {
	var workload *kueue.Workload
	if err := r.await(ctx, "Kueue to make a Workload for "+string(owner)+"; does it have a queue-name label?", func(o *watch.Observation) bool {
		workload = workloadOf(o, owner)
		return workload != nil
	}); err != nil {
		return err
	}
	if err := r.Site.Kube.Merge(ctx, workload.DeepCopy(), fmt.Sprintf(`{"spec": {"active": %t}}`, active)); err != nil {
		return err
	}
	what := map[bool]string{true: "admit", false: "suspend"}[active]
	return r.await(ctx, fmt.Sprintf("Kueue to %s %s", what, owner), func(o *watch.Observation) bool {
		w := workloadOf(o, owner)
		return w != nil && meta.IsStatusConditionTrue(w.Status.Conditions, kueue.WorkloadQuotaReserved) == active && suspended(o.Input.State, owner) != active
	})
}

func (r *Runner) stopQueue(ctx context.Context, stop *scenario.StopQueue) error {
	if stop.Drain {
		return r.setStopPolicy(ctx, stop.Name, kueue.HoldAndDrain)
	}
	return r.setStopPolicy(ctx, stop.Name, kueue.Hold)
}

func (r *Runner) setStopPolicy(ctx context.Context, name scenario.Name, policy kueue.StopPolicy) error {
	if err := r.patch(ctx, scenario.Object("localqueue/"+name), fmt.Sprintf(`{"spec": {"stopPolicy": %q}}`, policy)); err != nil {
		return err
	}
	return r.await(ctx, fmt.Sprintf("Kueue to act on the stop policy of %s", name), func(o *watch.Observation) bool {
		return slices.ContainsFunc(o.Evidence.LocalQueues, func(q *kueue.LocalQueue) bool {
			return q.Name == string(name) && meta.IsStatusConditionTrue(q.Status.Conditions, kueue.LocalQueueActive) == (policy == kueue.None)
		})
	})
}

func (r *Runner) preempt(ctx context.Context, p *scenario.Preempt) error {
	if err := r.apply(ctx, p.Objects); err != nil {
		return err
	}
	return r.await(ctx, fmt.Sprintf("Kueue to preempt a workload for %s; does it fit without?", p.Name), func(o *watch.Observation) bool {
		preemptor := workloadOf(o, scenario.Object("job/"+p.Name))
		return preemptor != nil && slices.ContainsFunc(o.Evidence.Workloads, func(victim *kueue.Workload) bool {
			c := meta.FindStatusCondition(victim.Status.Conditions, kueue.WorkloadPreempted)
			return c != nil && strings.Contains(c.Message, string(preemptor.UID))
		})
	})
}
