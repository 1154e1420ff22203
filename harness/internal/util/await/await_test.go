package await

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

var errNotYet = errors.New("2 of 3 are ready")

func TestAWaitEndsAtTheFirstCheckThatHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		checks := 0
		err := Until(t.Context(), time.Minute, "the pods", func(context.Context) error {
			checks++
			if checks < 3 {
				return errNotYet
			}
			return nil
		})
		if err != nil || checks != 3 {
			t.Errorf("got %v after %d checks", err, checks)
		}
	})
}

func TestATimeOutSaysWhatWasSeenAndNotThatACheckWasCutShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := false
		err := Until(t.Context(), time.Minute, "the pods", func(ctx context.Context) error {
			if seen {
				<-ctx.Done()
				return ctx.Err()
			}
			seen = true
			return errNotYet
		})
		if !errors.Is(err, errNotYet) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnInterruptGivesItsCause(t *testing.T) {
	interrupted := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	err := Until(ctx, time.Minute, "the pods", func(context.Context) error {
		cancel(interrupted)
		return errNotYet
	})
	if !errors.Is(err, interrupted) {
		t.Errorf("got %v", err)
	}
}
