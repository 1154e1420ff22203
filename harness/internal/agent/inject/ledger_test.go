//go:build linux

package inject

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

func TestOnlyTheLastOfEqualFaultsIsUndone(t *testing.T) {
	faults := ledger(t.TempDir())
	log := filepath.Join(t.TempDir(), "undone")
	add := func(name string) entry {
		added, err := faults.add(nodeops.Fault{Shell: &nodeops.Shell{Undo: "printf " + name + " >>" + log}})
		if err != nil {
			t.Fatal(err)
		}
		return added
	}
	expect := func(err error, want string) {
		t.Helper()
		if got, _ := os.ReadFile(log); err != nil || string(got) != want {
			t.Fatalf("undone: %q, %v; want %q", got, err, want)
		}
	}
	first := add("a")
	other := add("b")
	add("a")
	expect(first.undo(), "")
	expect(other.undo(), "b")
	// This process is no agent, so the entry that is left counts as abandoned.
	expect(faults.undoAbandoned(), "ba")
	expect(faults.undoAbandoned(), "ba")
}

func TestAFaultThatSomethingElseRemovesHasLapsed(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "mark")
	active, err := shellFault(nodeops.Shell{Inject: "touch " + mark, Check: "test -e " + mark})
	if err := errors.Join(err, active.release(), os.Remove(mark)); err != nil {
		t.Fatal(err)
	}
	if active.release() == nil {
		t.Error("the lapse went unnoticed")
	}
}
