package onhost

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/util/await"
)

const (
	verifyTime = 15 * time.Second
	// More rungs than this on one node would be a loop.
	mostRungs = 5
)

// Policy is how far a remediation may go.
type Policy struct {
	Apply         bool
	MaxRisk       string
	ResumesPerDay int
	// Announce, if set, hears of each plan before it is carried out, since a reboot can end this very process.
	Announce func(remedy.Plan)
}

// Remediate climbs the ladder on each node that needs it, and tells whether all are now well.
func (s *Slurm) Remediate(ctx context.Context, policy Policy) (steps []remedy.Step, well bool, err error) {
	in, err := s.Read(ctx)
	if err != nil {
		return nil, false, err
	}
	well = true
	for _, name := range s.ours(in) {
		one := *s
		one.Nodes = []string{name}
		climbed, err := one.climb(ctx, policy, name)
		steps = append(steps, climbed...)
		if err != nil {
			return steps, false, err
		}
		well = well && (len(climbed) == 0 || climbed[len(climbed)-1].Status == remedy.Done)
	}
	return steps, well, nil
}

// ours lists the nodes that were named, or else those that slurmstepd drained. On a
// compute node with no way to reach others, they are left to their own cron jobs.
func (s *Slurm) ours(in detect.Input) (names []string) {
	if len(s.Nodes) > 0 {
		return s.Nodes
	}
	onComputeNode := slices.ContainsFunc(in.Slurm.Nodes, isThisHost)
	for _, node := range in.Slurm.Nodes {
		stuck := node.OutOfService() && evidence.KillTaskFailed(node.Reason) && detect.DrainHistory(in.Slurm, node.Name).Administrator == nil
		if stuck && (!onComputeNode || !errors.Is(s.Unread[node.Name], errOutOfReach)) {
			names = append(names, node.Name)
		}
	}
	return names
}

// climb plans each rung from evidence gathered just before it.
func (s *Slurm) climb(ctx context.Context, policy Policy, name string) (steps []remedy.Step, err error) {
	state := remedy.SlurmState{ResumesPerDay: policy.ResumesPerDay}
	for range mostRungs {
		if state.Input, err = s.Read(ctx); err != nil {
			return steps, err
		}
		plan, err := remedy.NextForSlurm(state, s, name)
		step := remedy.Step{Subject: "node/" + name, Status: remedy.Planned, Plan: &plan}
		switch {
		case err != nil:
			step.Status = remedy.Refused
			step.Plan = nil
			step.Reason = err.Error()
			if unread := s.Unread[name]; unread != nil && !errors.Is(unread, errOutOfReach) {
				step.Reason += ": " + unread.Error()
			}
		case len(plan.Actions) == 0:
			return steps, nil
		case plan.Exceeds(policy.MaxRisk):
			step.Status, step.Reason = remedy.Withheld, plan.Preconditions[0]+", so the node is not resumed; this plan needs --max-risk "+plan.Risk
		case policy.Apply:
			if policy.Announce != nil {
				policy.Announce(plan)
			}
			step.Status = remedy.Done
			if !s.carryOut(ctx, plan, &step) && plan.Remedy == "release-mount" {
				state.ReleaseFailed = true
			}
		}
		steps = append(steps, step)
		if step.Status != remedy.Done && step.Status != remedy.Failed || plan.Remedy != "release-mount" {
			break
		}
	}
	return steps, nil
}

func (s *Slurm) carryOut(ctx context.Context, plan remedy.Plan, step *remedy.Step) bool {
	var err error
	for _, action := range plan.Actions {
		if err == nil {
			err = action.Do(ctx, nil)
		}
	}
	if err == nil {
		err = await.Until(ctx, verifyTime, "the check that "+plan.Check, func(ctx context.Context) error {
			in, err := s.Read(ctx)
			if err == nil && !plan.Done(in) {
				err = errors.New("not so")
			}
			return err
		})
	}
	if err != nil {
		step.Status = remedy.Failed
		step.Reason = err.Error()
	}
	return err == nil
}
