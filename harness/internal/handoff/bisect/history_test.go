package bisect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// subjects lists a range's titles, without the commits' hashes.
func subjects(r Range) string {
	var all []string
	for _, candidate := range r.Candidates {
		words := strings.Fields(candidate.Title)
		all = append(all, words[len(words)-1])
	}
	return strings.Join(all, " ")
}

func TestReleasesAreInTheOrderOfTheirNumbers(t *testing.T) {
	listed := strings.Fields("example.com/module v0.8.0 v0.10.0 v0.9.0 v0.9.1 v0.10.0-rc.1 v0.11.0-rc.0 v0.11.0")
	r := releasesBetween(listed, "v0.11.0-rc.0", "v0.9.0")
	if got := subjects(r); got != "v0.9.0 v0.9.1 v0.10.0 v0.11.0-rc.0" || !r.Fixed {
		t.Errorf("got %s, fixed %t", got, r.Fixed)
	}
}

func TestReleasesThatAProxyDoesNotListAreNotPassedOver(t *testing.T) {
	r := releasesBetween([]string{"example.com/module", "v0.17.2"}, "v0.17.0", "v0.19.2")
	if got := subjects(r); got != "v0.17.0 v0.17.1 v0.17.2 v0.18.0 v0.19.0 v0.19.1 v0.19.2" || r.Fixed {
		t.Errorf("got %s, fixed %t", got, r.Fixed)
	}
}

// repository has the commits a, b, merge and c on main, where merge brings in side, which branched from a.
// Each has a tag of its name, and c has a change that is not committed.
func repository(t *testing.T) (Commits, func(args ...string) string) {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	c := Commits{Checkout: t.TempDir(), Scratch: t.TempDir()}
	git := func(args ...string) string {
		t.Helper()
		output, err := c.git(t.Context(), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		must(t, err)
		return output
	}
	commit := func(name string) {
		must(t, os.WriteFile(filepath.Join(c.Checkout, name+".txt"), []byte(name), 0o644))
		git("add", ".")
		git("commit", "--message", name)
		git("tag", name)
	}
	git("init", "--initial-branch", "main")
	commit("a")
	git("switch", "--create", "branch")
	commit("side")
	git("switch", "main")
	commit("b")
	git("merge", "--message", "merge", "branch")
	commit("c")
	must(t, os.WriteFile(filepath.Join(c.Checkout, "a.txt"), []byte("not committed"), 0o644))
	return c, git
}

func TestCommitsBetweenTwoEnds(t *testing.T) {
	c, _ := repository(t)
	for _, test := range []struct {
		good, bad, want string
		fixed           bool
	}{
		{good: "a", bad: "main", want: "a b merge c"},
		{good: "HEAD~1", bad: "a", want: "a b merge", fixed: true},
		{good: "side", bad: "c", want: "side merge c"},
		{good: "side", bad: "b", want: "common ancestor"},
		{good: "c", bad: "main", want: "are the same"},
		{good: "--all", bad: "c", want: `no commit "--all"`},
	} {
		r, err := c.Between(t.Context(), test.good, test.bad)
		if err != nil && !strings.Contains(err.Error(), test.want) || err == nil && (subjects(r) != test.want || r.Fixed != test.fixed) {
			t.Errorf("%+v: got %s, fixed %t, %v", test, subjects(r), r.Fixed, err)
		}
	}
}

func TestFetchingACommitLeavesTheCheckoutAlone(t *testing.T) {
	c, git := repository(t)
	state := func() string {
		return git("status", "--porcelain=2", "--branch") + git("diff") + git("reflog") + git("worktree", "list")
	}
	before := state()
	r, err := c.Between(t.Context(), "a", "c")
	must(t, err)
	_, err = c.Fetch(t.Context(), r.Candidates[3])
	must(t, err)
	source, err := c.Fetch(t.Context(), r.Candidates[0])
	must(t, err)
	files, err := os.ReadDir(source)
	must(t, err)
	text, err := os.ReadFile(filepath.Join(source, "a.txt"))
	if err != nil || string(text) != "a" || len(files) != 1 {
		t.Errorf("the first commit has %v, and a.txt has %q: %v", files, text, err)
	}
	if after := state(); after != before {
		t.Errorf("the checkout was\n%s\nand is\n%s", before, after)
	}
}
