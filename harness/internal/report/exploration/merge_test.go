package exploration

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

func TestMergedSearchesListEachViolationOnce(t *testing.T) {
	top := t.TempDir()
	violation := func(essence string, operations ...string) Violation {
		return Violation{Invariant: "rule", Scenario: "violations/x/scenario.yaml", Essence: []string{essence}, Operations: operations}
	}
	for name, violations := range map[string][]Violation{
		"a": {violation("delete", "make", "make", "delete")},
		"b": {violation("delete", "make", "delete"), violation("edit", "make", "edit")},
	} {
		dir := filepath.Join(top, name)
		search := Exploration{SchemaVersion: reports.SchemaVersion, Trials: 10, Violations: violations, Invariants: []history.Coverage{{Name: "rule", Checked: 3}}}
		if os.Mkdir(dir, 0o755) != nil || search.Save(dir) != nil {
			t.Fatal("cannot write " + dir)
		}
	}
	// The second time, the merged result is there too, and a folder is named twice.
	for range 2 {
		found, err := Find(top, filepath.Join(top, "a"))
		if err != nil {
			t.Fatal(err)
		}
		merged, err := Merge(found, top)
		if err != nil || merged.Save(top) != nil {
			t.Fatal(err)
		}
		first := merged.Violations[0]
		if merged.Trials != 20 || merged.Invariants[0].Checked != 6 || len(merged.Violations) != 2 || first.Duplicates != 1 || first.Scenario != "b/violations/x/scenario.yaml" {
			t.Errorf("%+v", merged)
		}
	}
}

func TestASearchThatCheckedNothingDoesNotPass(t *testing.T) {
	search := Exploration{Trials: 5, Invariants: []history.Coverage{{Name: "rule", Excepted: 9}}}
	if search.Verdict() != reports.Inconclusive {
		t.Errorf("got %s", search.Verdict())
	}
}
