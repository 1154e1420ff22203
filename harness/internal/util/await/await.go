// Package await waits for conditions, never for a length of time.
package await

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/e2e-framework/klient/wait"

	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const checkEvery = 250 * time.Millisecond

// Until calls check until it returns nil. A time-out's error has the last one from check, which says what was seen.
func Until(ctx context.Context, within time.Duration, what string, check func(context.Context) error) error {
	return Every(ctx, checkEvery, within, what, check)
}

// Every is Until at another pace. Both times are stretched by the time scale.
func Every(ctx context.Context, pace, within time.Duration, what string, check func(context.Context) error) error {
	within = timescale.Of(within)
	var last error
	holds := func(ctx context.Context) (bool, error) {
		err := check(ctx)
		// A check that the time-out cut short has seen nothing.
		if last == nil || !errors.Is(err, context.DeadlineExceeded) {
			last = err
		}
		return err == nil, nil
	}
	err := wait.For(holds, wait.WithContext(ctx), wait.WithImmediate(), wait.WithInterval(timescale.Of(pace)), wait.WithTimeout(within))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("waited %s for %s; last seen: %w", within, what, last)
}
