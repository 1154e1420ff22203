package batch

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// Remediate runs `wedge remediate --slurm --apply` on the worker, as a site would.
func (s *Sandbox) Remediate(ctx context.Context, request lab.Remediation) ([]remedy.Step, error) {
	steps, err := s.remediateOn(ctx, strings.TrimPrefix(request.Subject, "node/"), request.Remedy.Risk)
	for _, step := range steps {
		if step.Status == remedy.Refused || step.Status == remedy.Withheld {
			continue
		}
		err = errors.Join(err, request.OnPlan(*step.Plan))
		for _, action := range step.Plan.Actions {
			if step.Reason != "" {
				action.Description += "; this failed: " + step.Reason
			}
			request.OnAction(action.Description)
		}
	}
	return steps, err
}

func (s *Sandbox) remediateOn(ctx context.Context, worker, maxRisk string) ([]remedy.Step, error) {
	host, err := s.host(worker)
	if err != nil {
		return nil, err
	}
	var remediation remedy.Remediation
	err = runWedge(runnerOn(ctx, host), &remediation, append(s.onWorker(host, "remediate"), "--apply", "--max-risk", maxRisk)...)
	if cutOff, ok := errors.AsType[*command.Error](err); ok && ctx.Err() == nil {
		if steps := upToReboot(cutOff.Output); steps != nil {
			return steps, nil
		}
	}
	return remediation.Steps, err
}

// upToReboot returns the plans that the command had announced, if the last was a
// reboot, which can take the node down before the command has printed its result.
func upToReboot(progress string) (steps []remedy.Step) {
	for line := range strings.Lines(progress) {
		var plan remedy.Plan
		if json.Unmarshal([]byte(line), &plan) == nil && plan.Remedy != "" {
			steps = append(steps, remedy.Step{Subject: plan.Subject, Status: remedy.Planned, Plan: &plan})
		}
	}
	if len(steps) == 0 || steps[len(steps)-1].Plan.Remedy != "reboot-node" {
		return nil
	}
	return steps
}
