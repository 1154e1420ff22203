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
				p.admit(t.Context(), false)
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

func TestAnArmWithAWholeLabWaitsOnlyOnASlowHost(t *testing.T) {
	for scale, wantWait := range map[string]bool{"1": false, "4": true} {
		t.Setenv(timescale.Variable, scale)
		synctest.Test(t, func(t *testing.T) {
			p := &pacer{Meter: &hostload.Meter{}}
			p.admit(t.Context(), false)
			p.admit(t.Context(), false)
			start := time.Now()
			p.admit(t.Context(), true)
			if waited := time.Since(start); (waited > 0) != wantWait {
				t.Errorf("at scale %s, it waited for %s", scale, waited)
			}
		})
	}
}

func TestArmsThatHaveEndedLeaveRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pacer{Meter: &hostload.Meter{}}
		start := time.Now()
		for _, exclusive := range []bool{true, false, true, false, false} {
			done := p.admit(t.Context(), exclusive)
			done()
		}
		if waited := time.Since(start); waited > 0 {
			t.Errorf("they waited for %s", waited)
		}
	})
}
