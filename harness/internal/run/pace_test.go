package run

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/wedge/wedge/harness/internal/run/hostload"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

func TestTheFirstArmsDoNotWaitForRoom(t *testing.T) {
	for scale, want := range map[string]int{"1": 2, "4": 1} {
		t.Setenv(timescale.Variable, scale)
		synctest.Test(t, func(t *testing.T) {
			p, start, atOnce := &pacer{Meter: &hostload.Meter{}}, time.Now(), 0
			for range 4 {
				p.admit(t.Context())
				if time.Since(start) == 0 {
					atOnce++
				}
			}
			if atOnce != want {
				t.Errorf("at scale %s, %d arms started at once; want %d", scale, atOnce, want)
			}
		})
	}
}
