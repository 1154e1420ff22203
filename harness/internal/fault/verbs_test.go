package fault

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func TestEveryVerbOfTheFormatIsCarriedOut(t *testing.T) {
	var declared []string
	for _, verb := range scenario.Verbs() {
		declared = append(declared, verb.Name)
	}
	done := append(slices.Collect(maps.Keys(verbs)), "repeat")
	if diff := cmp.Diff(slices.Sorted(slices.Values(declared)), slices.Sorted(slices.Values(done))); diff != "" {
		t.Error(diff)
	}
}
