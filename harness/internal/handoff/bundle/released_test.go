package bundle

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// What is in testdata/released is never edited. It is a real run with most objects and logs cut, and its bundle without repro/.
func released(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/released/" + pattern)
	if len(paths) == 0 {
		t.Fatalf("no released %s", pattern)
	}
	return paths
}

func TestReleasedRunFoldersCanStillBePacked(t *testing.T) {
	for _, dir := range released(t, "run-*") {
		if o := packAndOpen(t, Options{Dir: dir}); !o.Reproduced || o.warnings != nil || !strings.Contains(o.files["ISSUE.md"], "an earlier release, which kept neither its API calls nor the controllers' logs") {
			t.Errorf("%s: warnings %q\n%s", dir, o.warnings, o.files["ISSUE.md"])
		}
	}
}

func TestReleasedBundlesStillOpen(t *testing.T) {
	for _, archive := range released(t, "bundle-*") {
		dir := t.TempDir()
		manifest, err := Open(archive, dir)
		must(t, err)
		doc, err := scenario.LoadConfined(filepath.Join(dir, ScenarioDir, scenario.MainFile))
		must(t, err)
		result, err := runfolder.Result(dir)
		must(t, err)
		if doc.Arms[1].Name != manifest.Arm || doc.Spec.Lab.Kind.Versions["kueue"] != result.Scenarios[0].Versions["kueue"] || result.Verdict != reports.Pass {
			t.Errorf("%s: %+v, verdict %s", archive, manifest, result.Verdict)
		}
	}
}
