package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/harness/internal/watch"
)

// An attempt counts what a remedy did.
type attempt struct {
	acted, refused int
	// note says why it did nothing, or why it refused.
	note string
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
		return x.check(false, "the cluster is still broken before the remedy", "not "+x.Recovered.Until.Source, x.Recovered.Until.Explain(before.Input))
	}
	tried, err := x.applyRemedy(ctx, before)
	if err != nil {
		return err
	}
	outcome := history.Outcome{Observed: string(scenario.Refused), Seen: tried.note}
	if tried.acted > 0 {
		if err := x.Run(ctx, "after", r.After); err != nil {
			return err
		}
	}
	start := time.Now()
	if tried.acted > 0 || tried.refused == 0 {
		if outcome, err = x.watchOutcome(ctx); err != nil {
			return err
		}
	}
	if tried.acted+tried.refused == 0 {
		outcome = history.Outcome{Observed: "none", Seen: tried.note + "; " + outcome.Seen}
	}
	x.Record(history.Entry{Outcome: &outcome})
	if err := x.check(outcome.Observed == string(r.Outcome), "the outcome is "+string(r.Outcome), string(r.Outcome), outcome.Observed+": "+outcome.Seen); err != nil {
		return err
	}
	if r.Because != nil {
		because := scenario.Step{Verb: "wait", Wait: &scenario.Wait{Until: *r.Because, Within: scenario.Duration(time.Second)}, Text: "because " + r.Because.Source}
		if err := x.Run(ctx, fault.Then, []scenario.Step{because}); err != nil {
			return err
		}
	}
	if err := x.findingsArrive(ctx, r.Findings, start); err != nil {
		return err
	}
	return x.Run(ctx, fault.Then, r.Then)
}

func (x *experiment) applyRemedy(ctx context.Context, now *watch.Observation) (tried attempt, err error) {
	r := x.Remedy
	if slices.Contains(x.Watch.Without, string(r.Use)) || r.Use == "" && slices.Contains(x.Watch.Without, string(r.Name)) {
		return attempt{note: "--without kept the remedy from running"}, nil
	}
	builtIn, isBuiltIn := remedy.Named(string(r.Use))
	if !isBuiltIn {
		x.Record(history.Entry{Action: fmt.Sprintf("the scenario's own steps (%s risk)", r.Risk)})
		return attempt{acted: 1}, x.Run(ctx, "remedy", r.Steps)
	}
	subjects, err := x.subjects(ctx, builtIn, now)
	if err != nil {
		return tried, err
	}
	tried.note = "the remedy found nothing to do"
	for _, subject := range subjects {
		if err := x.stage.treat(ctx, x, builtIn, subject, &tried); err != nil {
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

func (x *experiment) noteRefusal(tried *attempt, subject, reason string) {
	tried.refused, tried.note = tried.refused+1, reason
	x.Record(history.Entry{Refusal: subject + ": " + reason})
}

func (x *experiment) notePlan(tried *attempt, plan remedy.Plan) error {
	tried.acted++
	x.Record(history.Entry{Plan: &plan})
	name := filepath.Join(x.dir, plan.Remedy+"_"+strings.ReplaceAll(plan.Subject, "/", "_"))
	err := os.WriteFile(name+".plan.txt", []byte(plan.String()), 0o644)
	if plan.Ticket != "" {
		err = errors.Join(err, os.WriteFile(name+".ticket.txt", []byte(plan.Ticket), 0o644))
	}
	return err
}

// watchOutcome does not know what was declared. Harm outranks recovery.
func (x *experiment) watchOutcome(ctx context.Context) (history.Outcome, error) {
	recovered, harmed := x.Recovered.Until, false
	streak := watch.Streak{For: x.Recovered.For.Scaled()}
	deadline := time.Now().Add(cmp.Or(x.Remedy.Within, x.Recovered.Within).Or(scenario.DefaultWait))
	for {
		now, err := x.Watch.Next(ctx)
		if err == nil && x.Harm != nil {
			harmed, err = watch.Holds(x.Harm.Expr)(now)
		}
		if err != nil {
			return history.Outcome{}, err
		}
		if harmed {
			return history.Outcome{Observed: string(scenario.Harmful), Seen: x.Harm.Explain(now.Input)}, nil
		}
		well, err := watch.Holds(recovered.Expr)(now)
		switch {
		case err != nil:
			return history.Outcome{}, err
		case streak.Add(well, now.Time):
			return history.Outcome{Observed: string(scenario.Cleared), Seen: recovered.Explain(now.Input), Recovered: streak.Since}, nil
		case !well && now.Time.After(deadline):
			return history.Outcome{Observed: string(scenario.Ineffective), Seen: recovered.Explain(now.Input)}, nil
		}
	}
}
