package kind

import (
	"os"
	"path/filepath"
	"testing"
)

// fakeClient has a node whose earlier boot was complete. The present one has printed $THIS_BOOT.
const fakeClient = `#!/bin/sh
case "$*" in
"container inspect "*) echo 2026-01-02T03:04:05.6Z ;;
"logs --since 2026-01-02T03:04:05.6Z node") echo "$THIS_BOOT" ;;
"logs "*) echo "Reached target Multi-User System."; echo "$THIS_BOOT" ;;
*) exit 9 ;;
esac
`

func TestANodeIsEnteredOnlyOnceThisBootHasSetUpItsCgroups(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "docker"), []byte(fakeClient), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	for console, safe := range map[string]bool{
		"":                         false,
		"INFO: detected cgroup v2": false,
		"INFO: detected cgroup v1": true,
		"[  OK  ] Reached target \x1b[0;1;39mbasic.target\x1b[0m - Basic System.":           false,
		"[  OK  ] Reached target \x1b[0;1;39mmulti-user.target\x1b[0m - Multi-User System.": true,
	} {
		t.Setenv("THIS_BOOT", console)
		if err := checkEnterable(t.Context(), "node"); (err == nil) != safe {
			t.Errorf("after %q: %v", console, err)
		}
	}
}
