package kind

import (
	"testing"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/images"
)

func TestAWarmLabServesOnlyWithTheTimersThatTheReportLists(t *testing.T) {
	slower := Timers()
	slower["pvclaimbinder-sync-period"] = "15s"
	for name, c := range map[string]struct {
		timers map[string]string
		serves bool
	}{"the same": {Timers(), true}, "one differs": {slower, false}, "not recorded": {nil, false}} {
		r := &lab.Record{Timers: c.timers, Additions: Additions{}.Digest()}
		if got := serves(r, Spec{}, images.Set{}); got != c.serves {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
