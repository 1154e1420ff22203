package run

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
)

// A trackingLab counts, as it closes, the sandboxes that are still in memory.
type trackingLab struct {
	lab.Lab
	lent []weak.Pointer[trackedSandbox]
	kept int
}

type trackedSandbox struct{ lab.Sandbox }

func (l *trackingLab) Reserve(ctx context.Context, arm scenario.Arm) (lab.Sandbox, error) {
	sandbox, err := l.Lab.Reserve(ctx, arm)
	tracked := &trackedSandbox{sandbox}
	l.lent = append(l.lent, weak.Make(tracked))
	return tracked, err
}

func (l *trackingLab) Close(context.Context) error {
	synctest.Wait()
	runtime.GC()
	for _, sandbox := range l.lent {
		if sandbox.Value() != nil {
			l.kept++
		}
	}
	return nil
}

func TestAnArmThatHasEndedIsNotKeptInMemory(t *testing.T) {
	tracking := &trackingLab{}
	trial{spec: drainedAtOnce + cure, host: fakeHost{wrap: func(l lab.Lab) lab.Lab {
		tracking.Lab = l
		return tracking
	}}}.expect(t, nil)
	if len(tracking.lent) != 4 || tracking.kept != 0 {
		t.Errorf("%d of %d sandboxes are still in memory; want 0 of 4", tracking.kept, len(tracking.lent))
	}
}
