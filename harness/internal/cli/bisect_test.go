package cli

import (
	"strings"
	"testing"
)

func TestBisectSaysWhatIsWrong(t *testing.T) {
	isolate(t)
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	const quota = "bisect kueue-failed-index-quota "
	const ends = "--good v0.19.2 --bad v0.19.0 "
	for line, want := range map[string]struct {
		status int
		text   string
	}{
		quota:                                  {exitUsage, "give --good and --bad"},
		quota + ends + "--component kueu":      {exitUsage, `did you mean "kueue"`},
		quota + ends + "--arm control":         {exitUsage, "unknown fault arm"},
		quota + ends + "--repeat 0":            {exitUsage, "from 1 to"},
		quota + ends + "--set kueue=./none":    {exitUsage, "checkout of Kueue"},
		quota + "--good main --bad v0.19.0":    {exitUsage, "--set kueue=FOLDER"},
		quota + "--good v0.19 --bad v0.19.0":   {exitUsage, "write it in full"},
		quota + "--good v0.19.0 --bad v0.19.0": {exitUsage, "are the same"},
		"bisect slurm-stale-drain " + ends:     {exitUsage, "no kind lab"},
		quota + ends:                           {exitInconclusive, "releases cannot be listed"},
	} {
		status, _, stderr := wedge(t.Context(), line)
		if status != want.status || !strings.Contains(stderr, want.text) {
			t.Errorf("%s: exit %d: %s", line, status, stderr)
		}
	}
}
