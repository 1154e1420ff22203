// Package await waits for conditions, never for a length of time.
package await

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const checkEvery = 250 * time.Millisecond

// Until calls check until it returns nil. A time-out's error has the last one from check, which says what was seen.
func Until(ctx context.Context, within time.Duration, what string, check func(context.Context) error) error {
	return Every(ctx, checkEvery, within, what, check)
}

// Every is Until at another pace. Both times are stretched by the time scale.
func Every(ctx context.Context, pace, within time.Duration, what string, check func(context.Context) error) error {
	pace = timescale.Of(pace)
	within = timescale.Of(within)
	bounded, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	var last error
	for tick := time.Tick(pace); ; {
		err := check(bounded)
		if err == nil {
			return nil
		}
		if last == nil || !errors.Is(err, context.DeadlineExceeded) {
			last = err
		}
		select {
		case <-tick:
		case <-bounded.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return fmt.Errorf("waited %s for %s; last seen: %w", within, what, last)
		}
	}
}
