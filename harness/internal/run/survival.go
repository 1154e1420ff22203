package run

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

var errNoEffect = errors.New("nothing shows that the cause took effect, so surviving it proves nothing; " +
	"follow it with a `wait` for its effect, marked `cause: true`")

// survive is an arm with no symptom: the cause must take effect, and the workload must be healthy once it has ended.
func (x *experiment) survive(ctx context.Context) error {
	// A finding may last no longer than its fault, so it is looked for while the steps run.
	var stepsEnd atomic.Pointer[time.Time]
	stepsEnd.Store(&time.Time{})
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return x.findingsArrive(groupCtx, x.Findings, func() time.Time { return *stepsEnd.Load() })
	})
	group.Go(func() error {
		defer func() { stepsEnd.Store(new(time.Now())) }()
		return x.Run(groupCtx, "when", x.When)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := x.ReleaseAll(); err != nil {
		return err
	}
	if x.Kind == scenario.ControlArm {
		if err := x.expect(ctx, "the workload makes progress", x.Healthy); err != nil {
			return err
		}
		return x.Run(ctx, fault.Then, x.Then)
	}
	if !x.CauseTookEffect() {
		return errNoEffect
	}
	x.Record(history.Entry{Check: &reports.Check{What: "the cause takes effect", Passed: true}})
	if err := x.expect(ctx, "the workload is healthy again", x.Healthy); err != nil {
		return err
	}
	x.Record(history.Entry{Survived: time.Now().Add(-x.Healthy.For.Scaled())})
	return x.Run(ctx, fault.Then, x.Then)
}
