package scenario_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario"
)

// The files in testdata/cb23608 are that release's catalogue and examples, and are never edited.
// arms.tsv has the arms that the release itself found in each.
func TestTheReleasesScenariosKeepTheirArms(t *testing.T) {
	const dir = "testdata/cb23608"
	table, err := os.ReadFile(filepath.Join(dir, "arms.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")
	if len(rows) != 20 {
		t.Fatalf("arms.tsv has %d rows, and the release has 17 scenarios and 3 examples", len(rows))
	}
	for _, row := range rows {
		file, released, _ := strings.Cut(row, "\t")
		doc, err := scenario.Load(filepath.Join(dir, file))
		if err != nil {
			t.Error(err)
			continue
		}
		var arms []string
		for _, arm := range doc.Arms {
			arms = append(arms, arm.Name+":"+string(arm.Kind))
		}
		for _, arm := range strings.Fields(released) {
			if !slices.Contains(arms, arm) {
				t.Errorf("%s has lost the arm %s; it has %v", file, arm, arms)
			}
		}
	}
}
