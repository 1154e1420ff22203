package apply

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAHookIsCheckedWithoutBeingRun(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("TOOLS", dir)
	if err := os.WriteFile("not-executable", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for line, problem := range map[string]string{
		"touch ran":                          "",
		"A=1 touch ran; exit 7; :":           "",
		"$(touch ran; echo true)":            "",
		"cd /bin && ./sh":                    "",
		"PATH=/opt/bin no-such-program":      "",
		"reset() { true; }; reset":           "",
		`for n in 1; do "$n"; done; true`:    "",
		"no-such-program --now":              `"no-such-program"`,
		"touch ran && 'no such program'":     `"no such program"`,
		"./not-executable":                   "not executable",
		"$TOOLS/missing":                     filepath.Join(dir, "missing"),
		"echo 'unclosed":                     "no shell command",
		"touch ran | { no-such-program; } #": `"no-such-program"`,
	} {
		err := ShellHooks{"reboot": line}.Check(t.Context(), "reboot")
		if (err == nil) != (problem == "") || err != nil && !strings.Contains(err.Error(), problem) {
			t.Errorf("%s: got %v", line, err)
		}
	}
	if _, err := os.Stat("ran"); err == nil {
		t.Error("a check ran its hook")
	}
}

func TestAHookGetsItsArgumentsAsText(t *testing.T) {
	t.Chdir(t.TempDir())
	err := ShellHooks{"reboot": "printf >got '%s|'"}.Hooks()["reboot"](t.Context(), "a b; $(false)", "3")
	if got, _ := os.ReadFile("got"); string(got) != "a b; $(false)|3|" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
