package fault

import (
	"testing"

	"github.com/wedge/wedge/harness/internal/util/timescale"
)

func TestTheTimeScaleStretchesOnlyAPodsTimeOuts(t *testing.T) {
	t.Setenv(timescale.Variable, "3")
	const rest = `"failureThreshold":60},"args":["{\"timeoutSeconds\":5}"]}`
	got := timescale.Numbers(`{"terminationGracePeriodSeconds":6,"probe":{"timeoutSeconds": 5,`+rest, podTimeOuts)
	if want := `{"terminationGracePeriodSeconds":18,"probe":{"timeoutSeconds": 15,` + rest; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
