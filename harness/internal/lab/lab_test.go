package lab

import (
	"testing"

	"github.com/wedge/wedge/harness/internal/lab/images"
)

func TestAWarmLabServesOnlyWithTheTimersThatTheReportLists(t *testing.T) {
	slower := Timers()
	slower["pvclaimbinder-sync-period"] = "15s"
	for name, c := range map[string]struct {
		timers map[string]string
		serves bool
	}{"the same": {Timers(), true}, "one differs": {slower, false}, "not recorded": {nil, false}} {
		r := Record{Timers: c.timers, Additions: Additions{}.Digest()}
		if got := r.serves(Spec{}, images.Set{}); got != c.serves {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
