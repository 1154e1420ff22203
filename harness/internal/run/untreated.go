package run

import (
	"context"
	"time"

	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// stayUntreated does all that the remedy arms do, but for the remedy, and sees how long the cluster stays broken.
func (x *experiment) stayUntreated(ctx context.Context) error {
	untreated := history.Untreated{Paused: len(x.Remedy.After) > 0}
	if untreated.Paused {
		if err := x.pauseLikeTheRemedies(ctx); err != nil {
			return err
		}
	}
	first, err := x.Watch.Next(ctx)
	if err != nil {
		return err
	}
	if err := x.afterStepsWithoutRemedy(ctx); err != nil {
		return err
	}
	recovery := x.newRecovery()
	for done := false; !done; {
		now, err := x.Watch.Next(ctx)
		if err != nil {
			return err
		}
		state, err := recovery.look(now)
		if err != nil {
			return err
		}
		if state == broken || state == relapsed {
			untreated.Broken = history.Span(now.Observed - first.Observed)
		}
		untreated.Recovered = state == recovered
		done = untreated.Recovered || x.outlastsTheRemedies(untreated)
	}
	x.Record(history.Entry{Untreated: &untreated})
	return nil
}

// pauseLikeTheRemedies puts `after` off for as long as a remedy does. One that only takes its time could otherwise get credit for what time has healed.
func (x *experiment) pauseLikeTheRemedies(ctx context.Context) error {
	start := time.Now()
	pausedEnough := func(peer armState) bool {
		if peer.acting == nil {
			return !peer.underWay()
		}
		return time.Since(start) >= time.Duration(*peer.acting)
	}
	for !x.job.everyPeer(pausedEnough) {
		if _, err := x.Watch.Next(ctx); err != nil {
			return err
		}
	}
	return nil
}

// afterStepsWithoutRemedy goes on past a step that finds the cluster still broken, since that is what is to be expected.
func (x *experiment) afterStepsWithoutRemedy(ctx context.Context) error {
	for _, step := range x.Remedy.After {
		if err := x.Run(ctx, "after", []scenario.Step{step}); err != nil && !fault.IsUnmet(err) {
			return err
		}
	}
	return nil
}

func (x *experiment) outlastsTheRemedies(untreated history.Untreated) bool {
	return x.job.everyPeer(func(peer armState) bool {
		switch {
		case peer.cleared():
			return verdict.StaysBroken(untreated, *peer.outcome)
		case !peer.started:
			return untreated.Broken >= verdict.ClearlyLonger(history.Span(x.recoveryWithin()))
		}
		return peer.ended || peer.outcome != nil
	})
}
