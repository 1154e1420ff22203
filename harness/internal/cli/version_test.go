package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/util/buildinfo"
)

func TestVersion(t *testing.T) {
	if status, stdout, _ := wedge(t.Context(), "version"); status != exitPass || !strings.HasPrefix(stdout, "wedge "+buildinfo.Version()+" (go") {
		t.Errorf("status %d: %s", status, stdout)
	}
	_, stdout, _ := wedge(t.Context(), "version -o json")
	var info buildinfo.Info
	if err := json.Unmarshal([]byte(stdout), &info); err != nil || info != buildinfo.Read() {
		t.Errorf("%v: %s", err, stdout)
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"completion bash":          "__start_wedge",
		"completion zsh":           "#compdef wedge",
		"completion fish":          "complete -c wedge",
		"__complete rep":           "report\t",
		"__complete run fuse":      defaultScenario + "\n",
		"__complete explain fuse":  defaultScenario + "\n",
		"__complete report --ag":   "--against\t",
		"__complete report -o m":   "markdown\n",
		"__complete run --images=": "build\n",
	} {
		if status, stdout, _ := wedge(t.Context(), line); status != exitPass || !strings.Contains(stdout, want) {
			t.Errorf("wedge %s: status %d, and no %q in:\n%.300s", line, status, want, stdout)
		}
	}
}
