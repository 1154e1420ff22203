package run

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTwoRunsCannotShareAFolder(t *testing.T) {
	dir := t.TempDir()
	var first, second Options
	if err := first.UseFolder(dir); err != nil {
		t.Fatal(err)
	}
	history := filepath.Join(dir, historyFile)
	if err := os.WriteFile(history, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := second.UseFolder(dir); err == nil || !strings.Contains(err.Error(), "another run") {
		t.Errorf("while the first runs, got %v", err)
	}
	if _, err := os.Stat(history); err != nil {
		t.Errorf("the first run's history was moved: %v", err)
	}
	_ = first.claim.Close()
	err := second.UseFolder(dir)
	if moved, _ := filepath.Glob(filepath.Join(dir, "earlier", "*", historyFile)); err != nil || len(moved) != 1 {
		t.Errorf("after it, got %v, and %v set aside", err, moved)
	}
}
