package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/reports"
)

// Policy is how far a remediation may go.
type Policy struct {
	Apply   bool
	MaxRisk string
	// MaxNodes caps the nodes that one run touches.
	MaxNodes int
	// Nodes, if set, are the only ones to act on.
	Nodes []string
	// Hooks are the user's commands, by the names in package remedy.
	Hooks map[string]string
	// Journal gets a line before each action and after each plan. An action that cannot be recorded is not done.
	Journal io.Writer
}

// A JournalEntry is one line of the record.
type JournalEntry struct {
	SchemaVersion int       `json:"schemaVersion"`
	Time          time.Time `json:"time"`
	Cluster       string    `json:"cluster"`
	Subject       string    `json:"subject"`
	// It has either an action that is about to begin, or what became of a plan.
	Action string       `json:"action,omitempty"`
	Step   *remedy.Step `json:"step,omitempty"`
}

type remediation struct {
	*Cluster
	Policy
	touched map[string]bool
}

// Remediate plans for each finding that has a remedy, and tells whether none is left.
func (c *Cluster) Remediate(ctx context.Context, policy Policy) (steps []remedy.Step, well bool, err error) {
	in, err := c.Read(ctx)
	if err != nil {
		return nil, false, err
	}
	r, well := remediation{c, policy, map[string]bool{}}, true
	for _, f := range detect.Run(in) {
		chosen, known := remedy.Named(f.Remedy)
		nodes := nodesOf(in, f)
		if !known || len(policy.Nodes) > 0 && slices.ContainsFunc(nodes, func(n string) bool { return !slices.Contains(policy.Nodes, n) }) {
			continue
		}
		step := r.plan(in, chosen, f.Subject, nodes)
		if step.Status == remedy.Planned && policy.Apply {
			if step, err = r.apply(ctx, chosen, f.Subject, nodes); err != nil {
				return append(steps, step), false, err
			}
		}
		if step.Status != "" {
			steps = append(steps, step)
			well = well && step.Status == remedy.Done
		}
		if step.Status == remedy.Failed {
			break // what went wrong on one node may on the next
		}
	}
	return steps, well, nil
}

func nodesOf(in detect.Input, f detect.Finding) []string {
	if host, ok := strings.CutPrefix(f.Subject, "host/"); ok {
		return detect.NodesOnHost(in.Set, host)
	}
	return []string{cmp.Or(f.Details["node"], strings.TrimPrefix(f.Subject, "node/"))}
}

// plan gives a step with no status where nothing is left to do.
func (r remediation) plan(in detect.Input, chosen remedy.Remedy, subject string, nodes []string) remedy.Step {
	plan, err := chosen.Plan(in, subject)
	step := remedy.Step{Subject: subject, Status: remedy.Withheld, Plan: &plan}
	untouched := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return r.touched[node] })
	unhooked := slices.IndexFunc(plan.Actions, func(a remedy.Action) bool { return a.Hook != "" && r.Hooks[a.Hook] == "" })
	switch {
	case err != nil:
		step.Status = remedy.Refused
		step.Plan = nil
		step.Reason = err.Error()
		if r.Agents == nil && strings.Contains(step.Reason, "cannot be read") {
			step.Reason += "; --node-agent reads it"
		}
	case len(plan.Actions) == 0:
		return remedy.Step{}
	case plan.Exceeds(r.MaxRisk):
		step.Reason = "it needs --max-risk " + plan.Risk
	case unhooked >= 0:
		step.Reason = fmt.Sprintf("it needs --hook %s=COMMAND", plan.Actions[unhooked].Hook)
	case len(r.touched)+len(untouched) > r.MaxNodes:
		step.Reason = fmt.Sprintf("it would touch more than --max-nodes %d", r.MaxNodes)
	default:
		step.Status = remedy.Planned
		for _, node := range nodes {
			r.touched[node] = true
		}
	}
	return step
}

// apply plans again, from evidence gathered just before it acts.
func (r remediation) apply(ctx context.Context, chosen remedy.Remedy, subject string, nodes []string) (remedy.Step, error) {
	in, err := r.Read(ctx)
	if err != nil {
		return remedy.Step{Subject: subject, Status: remedy.Refused, Reason: "the cluster could not be read again"}, err
	}
	step := r.plan(in, chosen, subject, nodes)
	if step.Status != remedy.Planned {
		return step, nil
	}
	step.Status = remedy.Done
	if err := r.carryOut(ctx, *step.Plan); err != nil {
		step.Status = remedy.Failed
		step.Reason = err.Error()
	}
	return step, r.record(JournalEntry{Subject: subject, Step: &step})
}

func (r remediation) carryOut(ctx context.Context, plan remedy.Plan) error {
	for _, action := range plan.Actions {
		if err := r.record(JournalEntry{Subject: plan.Subject, Action: action.Description}); err != nil {
			return err
		}
		if err := action.Do(ctx, operator{r.Cluster, r.Hooks}); err != nil {
			return fmt.Errorf("could not %s, and stopped there: %w", action.Description, err)
		}
	}
	return await.Every(ctx, 2*time.Second, changeTime, "the check that "+plan.Check, func(ctx context.Context) error {
		in, err := r.Read(ctx)
		if err == nil && !plan.Done(in) {
			err = errors.New("not so")
		}
		return err
	})
}

func (r remediation) record(entry JournalEntry) error {
	entry.SchemaVersion = reports.SchemaVersion
	entry.Time = time.Now().UTC()
	entry.Cluster = r.api.Config.Host
	if err := json.NewEncoder(r.Journal).Encode(entry); err != nil {
		return fmt.Errorf("writing the record: %w", err)
	}
	return nil
}
