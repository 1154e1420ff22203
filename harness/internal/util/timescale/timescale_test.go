package timescale

import (
	"strings"
	"testing"
	"time"
)

func TestAFactorStretchesTime(t *testing.T) {
	for value, want := range map[string]time.Duration{"": 3 * time.Second, "1": 3 * time.Second, "4": 12 * time.Second} {
		t.Setenv(Variable, value)
		if got := Of(3 * time.Second); got != want || Undo(got) != 3*time.Second || Check() != nil {
			t.Errorf("%q: got %s, want %s; %v", value, got, want, Check())
		}
	}
}

func TestABadFactorIsRefused(t *testing.T) {
	for _, value := range []string{"0", "-2", "1.5", "4x", " 4", "101", "NaN"} {
		t.Setenv(Variable, value)
		if err := Check(); err == nil || !strings.Contains(err.Error(), Variable) || Factor() != 1 {
			t.Errorf("%q: got the factor %d, and %v", value, Factor(), err)
		}
	}
}
