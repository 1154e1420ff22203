//go:build linux

package inject

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/agent/proc"
)

// A ledger is a folder with a file for each fault that is in place. The file is written first,
// so that a fault can be undone even if both Wedge and its agent have been killed.
type ledger string

// An entry is the path of one such file.
type entry string

func (l ledger) add(fault nodeops.Fault) (entry, error) {
	text, err := json.Marshal(fault)
	if err := errors.Join(err, os.MkdirAll(string(l), 0o700)); err != nil {
		return "", err
	}
	path := filepath.Join(string(l), fmt.Sprintf("%d-%d", os.Getpid(), time.Now().UnixNano()))
	return entry(path), os.WriteFile(path, text, 0o600)
}

func (l ledger) entries() (all []entry) {
	paths, _ := filepath.Glob(filepath.Join(string(l), "*")) // the pattern is sound
	for _, path := range paths {
		all = append(all, entry(path))
	}
	return all
}

// undoAbandoned undoes the faults whose agents have died.
func (l ledger) undoAbandoned() (err error) {
	for _, e := range l.entries() {
		if !e.held() {
			err = errors.Join(err, e.undo())
		}
	}
	return err
}

// held tells whether the agent that wrote the entry still runs.
func (e entry) held() bool {
	number, _, _ := strings.Cut(filepath.Base(string(e)), "-")
	pid, _ := strconv.Atoi(number)
	return strings.Contains(proc.Read(pid, "cmdline"), "\x00hold\x00")
}

// undo takes the fault away, unless another entry asks for the very same one.
func (e entry) undo() error {
	folder, err := os.Open(filepath.Dir(string(e)))
	if err != nil {
		return err
	}
	defer folder.Close()
	// Two that end together must not each leave the undoing to the other.
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	text, err := os.ReadFile(string(e))
	if err != nil {
		return unlessGone(err)
	}
	shared := slices.ContainsFunc(ledger(folder.Name()).entries(), func(other entry) bool {
		otherText, _ := os.ReadFile(string(other))
		return other != e && bytes.Equal(text, otherText)
	})
	// An entry that was cut short belongs to a fault that was never injected.
	var fault nodeops.Fault
	if !shared && json.Unmarshal(text, &fault) == nil {
		if err := undo(fault); err != nil {
			return err
		}
	}
	return os.Remove(string(e))
}

func undo(fault nodeops.Fault) error {
	switch {
	case fault.Shell != nil:
		return runShell(fault.Shell.Undo)
	case fault.Delay != nil:
		return runShell(fault.Delay.Rules.Undo)
	case fault.Freeze != nil:
		_, err := signalAll(nodeops.Signal{Pod: *fault.Freeze, Name: "CONT"})
		return err
	}
	return nil
}
