package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
	"github.com/wedge/wedge/reports"
)

// An attempt counts what a remedy did.
type attempt struct {
	acted, refused int
	// refusal is the last one's reason.
	refusal string
}

func (x *experiment) tryRemedy(ctx context.Context) error {
	r := x.Remedy
	if err := x.Run(ctx, "before", r.Before); err != nil {
		return err
	}
	// A remedy gets no credit for a cluster that was well without it.
	before, well, err := x.Watch.Until(ctx, 0, 0, watch.Holds(x.Recovered.Until.Expr))
	if err != nil {
		return err
	}
	if well {
		if x.job.untreated {
			x.Record(history.Entry{Untreated: &history.Untreated{Recovered: true}})
		}
		return x.check(false, "the cluster is still broken before the remedy", "not "+x.Recovered.Until.Source,
			"it recovers without the remedy: "+x.Recovered.Until.Explain(before.Input))
	}
	if x.job.untreated {
		return x.stayUntreated(ctx)
	}
	outcome, findingsDue, err := x.findOutcome(ctx, before)
	if err != nil {
		return err
	}
	x.Record(history.Entry{Outcome: &outcome})
	x.job.progress.update(func(s *armState) { s.outcome = &outcome })
	check := reports.Check{What: "the outcome is " + string(r.Outcome), Passed: outcome.Observed == string(r.Outcome),
		Expected: string(r.Outcome), Seen: outcome.Observed + ": " + outcome.Seen}
	// A slow host can delay a recovery, but it causes neither harm nor a refusal.
	timeless := outcome.Observed == string(scenario.Harmful) || outcome.Observed == string(scenario.Refused)
	if err := x.recordCheck(history.Entry{Check: &check, Timeless: timeless}); err != nil {
		return err
	}
	if r.Because != nil {
		if err := x.expect(ctx, "because "+r.Because.Source, scenario.Wait{Until: *r.Because, Within: scenario.Duration(time.Second)}); err != nil {
			return err
		}
	}
	if err := x.findingsArrive(ctx, r.Findings, from(findingsDue)); err != nil {
		return err
	}
	return x.Run(ctx, fault.Then, r.Then)
}

// findOutcome applies the remedy and says what came of it. It does not know what was declared.
func (x *experiment) findOutcome(ctx context.Context, before *watch.Observation) (outcome history.Outcome, findingsDue time.Time, err error) {
	start := time.Now()
	off := switchedOff(x.Remedy, x.without)
	var tried attempt
	if !off {
		tried, err = x.applyRemedy(ctx, before)
		if err != nil {
			return outcome, start, err
		}
	}
	acting := history.Span(time.Since(start))
	x.job.progress.update(func(s *armState) { s.acting = &acting })
	switch {
	case off:
		err = x.afterStepsWithoutRemedy(ctx)
	case tried.acted > 0:
		err = x.Run(ctx, "after", x.Remedy.After)
	case tried.refused > 0:
		return history.Outcome{Observed: string(scenario.Refused), Seen: tried.refusal}, time.Now(), nil
	}
	if err != nil {
		return outcome, start, err
	}
	findingsDue = time.Now()
	outcome, err = x.watchOutcome(ctx, start)
	outcome.Acting, outcome.SwitchedOff = acting, off
	switch {
	case off:
		outcome.Seen = "--without kept the remedy from running; " + outcome.Seen
	case tried.acted == 0:
		outcome = history.Outcome{Observed: "none", Seen: "the remedy found nothing to do; " + outcome.Seen}
	}
	return outcome, findingsDue, err
}

func (x *experiment) applyRemedy(ctx context.Context, now *watch.Observation) (tried attempt, err error) {
	builtIn, isBuiltIn := remedy.Named(string(x.Remedy.Use))
	if !isBuiltIn {
		x.Record(history.Entry{Action: fmt.Sprintf("the scenario's own steps (%s risk)", x.Remedy.Risk)})
		return attempt{acted: 1}, x.Run(ctx, "remedy", x.Remedy.Steps)
	}
	subjects, err := x.subjects(ctx, builtIn, now)
	if err != nil {
		return tried, err
	}
	for _, subject := range subjects {
		if err := x.remediate(ctx, builtIn, subject, &tried); err != nil {
			return tried, err
		}
	}
	return tried, nil
}

func (x *experiment) subjects(ctx context.Context, r remedy.Remedy, now *watch.Observation) (subjects []string, err error) {
	switch target := x.Remedy.Target; {
	case target == nil:
		return r.Subjects(now.Findings), nil
	case target.Node != "":
		return []string{"node/" + string(target.Node)}, nil
	default:
		pods, err := x.RunningPods(ctx, target.Pods)
		for _, pod := range pods {
			subjects = append(subjects, detect.Subject("pod", &pod))
		}
		return subjects, err
	}
}

func (x *experiment) remediate(ctx context.Context, chosen remedy.Remedy, subject string, tried *attempt) error {
	steps, err := x.Sandbox.Remediate(ctx, lab.Remediation{
		Remedy:  chosen,
		Subject: subject,
		Read:    x.nextEvidence,
		OnPlan: func(plan remedy.Plan) error {
			tried.acted++
			return x.savePlan(plan)
		},
		OnAction: func(description string) { x.Record(history.Entry{Action: description}) },
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	for _, step := range steps {
		switch {
		case step.Status == remedy.Refused || step.Status == remedy.Withheld:
			tried.refused++
			tried.refusal = step.Reason
			x.Record(history.Entry{Refusal: subject + ": " + step.Reason})
		case step.Status != remedy.Failed || chosen.Slurm: // Slurm's remedies escalate, and the outcome tells
		case step.Unverified:
			return x.check(false, chosen.ID+" verifies its effect on "+subject, step.Plan.Check, step.Reason)
		default:
			return fmt.Errorf("%s: %s", chosen.ID, step.Reason)
		}
	}
	return nil
}

func (x *experiment) nextEvidence(ctx context.Context) (detect.Input, error) {
	now, err := x.Watch.Next(ctx)
	if err != nil {
		return detect.Input{}, err
	}
	return now.Evidence, nil
}

func (x *experiment) savePlan(plan remedy.Plan) error {
	x.Record(history.Entry{Plan: &plan})
	name := filepath.Join(x.dir, plan.Remedy+"_"+strings.ReplaceAll(plan.Subject, "/", "_"))
	err := os.WriteFile(name+".plan.txt", []byte(plan.String()), 0o644)
	if plan.Ticket != "" {
		err = errors.Join(err, os.WriteFile(name+".ticket.txt", []byte(plan.Ticket), 0o644))
	}
	return err
}
