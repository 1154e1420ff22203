package scenario_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario"
)

func TestChecksThatCannotFailAreWarnedOf(t *testing.T) {
	for name, want := range map[string][]string{
		"cannot-fail-absent":  {":12: `absentFor` is shorter", ":13: `healthy` holds in a lab in which nothing has run"},
		"cannot-fail-empty":   {":12: `healthy` holds if there is nothing", ":13: `recovered` has the same value", ":14: `harm` has", ":21: `because` has", "ineffective after 1ms"},
		"cannot-fail-healthy": {":12: `healthy` has the same value"},
		"cannot-fail-params":  {":12: the symptom has the same value", ":13: `healthy` holds in a lab"},
		"false-prevention":    {`"no-change-at-all" is the same as the fault arm`},
		"false-cause":         nil,
	} {
		doc, err := scenario.Load("../../../scenarios/testdata/false-claims/" + name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		got := doc.Warnings()
		if !slices.EqualFunc(got, want, func(warning error, part string) bool { return strings.Contains(warning.Error(), part) }) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestTheCatalogueIsStrict(t *testing.T) {
	for _, name := range scenario.Catalogue() {
		doc, err := scenario.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		if warnings := doc.Warnings(); len(warnings) > 0 || !doc.Spec.StrictFindings {
			t.Errorf("%s: strictFindings is %t, and the warnings are %q", name, doc.Spec.StrictFindings, warnings)
		}
	}
}
