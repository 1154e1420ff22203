package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/onhost"
	"github.com/wedge/wedge/harness/internal/collect/slurm"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/remedy"
)

const (
	slurmTimeout = 15 * time.Second
	// More plans than this for one node would be a loop.
	mostEscalations = 5
)

// Slurm applies remedies to the cluster that this host belongs to.
type Slurm struct {
	Cluster       *onhost.Slurm
	ResumesPerDay int
	Policy
}

// Remediate escalates on each node that a stuck job has drained, and lists the findings that have no remedy.
func (s *Slurm) Remediate(ctx context.Context) ([]remedy.Step, error) {
	in, err := s.Cluster.Read(ctx)
	if err != nil {
		return nil, err
	}
	findings := detect.Run(in)
	var steps []remedy.Step
	for _, node := range s.ours(in) {
		i := slices.IndexFunc(findings, func(f detect.Finding) bool { return f.Subject == "node/"+node.Name })
		switch {
		case len(s.Cluster.Nodes) > 0, i >= 0 && evidence.KillTaskFailed(node.Reason):
			escalation, err := s.escalate(ctx, node.Name)
			steps = append(steps, escalation...)
			if err != nil {
				return steps, err
			}
		case i >= 0:
			steps = append(steps, noRemedy(findings[i]))
		}
	}
	return steps, nil
}

// ours lists the nodes to look after. A compute node with no way to reach the others leaves them to their own cron jobs.
func (s *Slurm) ours(in detect.Input) []evidence.SlurmNode {
	own := slices.IndexFunc(in.Slurm.Nodes, func(node evidence.SlurmNode) bool { return s.Cluster.IsThisHost(node.Name) })
	if own < 0 || len(s.Cluster.Nodes) > 0 || len(s.Cluster.Remote) > 0 {
		return in.Slurm.Nodes
	}
	return slices.DeleteFunc(slices.Clone(in.Slurm.Nodes), func(node evidence.SlurmNode) bool { return !s.Cluster.IsThisHost(node.Name) })
}

// escalate goes on after a mount's release: to the resume if that worked, and to a reboot if not.
func (s *Slurm) escalate(ctx context.Context, name string) ([]remedy.Step, error) {
	narrowed := *s.Cluster
	narrowed.Nodes = []string{name}
	node := slurmNode{&narrowed}
	policy := s.Policy
	policy.Timeout = cmp.Or(policy.Timeout, slurmTimeout)
	state := remedy.SlurmState{ResumesPerDay: s.ResumesPerDay}
	plan := func(in detect.Input) (remedy.Plan, error) {
		state.Input = in
		plan, err := remedy.NextForSlurm(state, name)
		refusal, refused := errors.AsType[*remedy.Refusal](err)
		if refused && refusal.NodeUnread {
			err = fmt.Errorf("%w: %w", err, narrowed.Unread[name])
		}
		return plan, err
	}
	var steps []remedy.Step
	for range mostEscalations {
		e := &executor{Policy: policy, scheduler: node}
		step, err := e.run(ctx, "node/"+name, plan)
		if step.Status == remedy.Unneeded {
			break
		}
		if step.Status == remedy.Withheld {
			step.Reason = step.Plan.Preconditions[0] + ", so the node is not resumed; " + step.Reason
		}
		steps = append(steps, step)
		acted := step.Status == remedy.Done || step.Status == remedy.Failed
		if err != nil || ctx.Err() != nil || !acted || step.Plan.Remedy != remedy.ReleaseMount {
			return steps, err
		}
		state.ReleaseFailed = step.Status == remedy.Failed
	}
	return steps, nil
}

// A slurmNode is the scheduler for one node's plans.
type slurmNode struct{ cluster *onhost.Slurm }

func (n slurmNode) read(ctx context.Context) (detect.Input, error) { return n.cluster.Read(ctx) }

func (n slurmNode) prepare(ctx context.Context, _ detect.Input, plan *remedy.Plan) error {
	if plan.Remedy != remedy.RebootNode {
		return nil
	}
	config, err := onhost.RunSlurm(ctx, "scontrol", "show", "config")
	if err == nil && slurm.Setting(config, "RebootProgram") == "" {
		err = errors.New("RebootProgram is not set, so Slurm cannot reboot the node")
	}
	return err
}

func (n slurmNode) do(ctx context.Context, action remedy.Action) (err error) {
	switch {
	case action.Verb == remedy.Scontrol:
		_, err = onhost.RunSlurm(ctx, append([]string{"scontrol"}, action.Args...)...)
	case n.cluster.IsThisHost(action.Node):
		err = OnThisSlurmNode(action.Request)
	default:
		_, err = n.cluster.Send(ctx, action.Node, onhost.NodeRequest{Action: &action.Request})
	}
	return err
}

func (n slurmNode) state(ctx context.Context, plan remedy.Plan, failed bool) []string {
	if !failed {
		return nil
	}
	name := plan.Nodes()[0]
	in, err := n.cluster.Read(ctx)
	node, known := in.SlurmNode(name)
	if !known {
		return []string{fmt.Sprintf("the state of %s could not be read: %v", name, err)}
	}
	return []string{name + " is " + strings.Join(node.State, "+")}
}
