package run

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
)

const (
	historyFile = "history.jsonl"
	labLogs     = "lab-logs"
	// ScenarioFolder, in each scenario's, has the scenario as it ran. No arm can have this name.
	ScenarioFolder = "_scenario"
	// DefaultFolder holds the runs for which no folder is named.
	DefaultFolder = "wedge-out"
)

// NewFolder makes a folder under DefaultFolder.
func NewFolder() (string, error) {
	if err := os.MkdirAll(DefaultFolder, 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(DefaultFolder, time.Now().Format("2006-01-02-150405-"))
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

// UseFolder takes dir, or with none a new folder, as the run folder. No other run can have it until Run returns.
func (o *Options) UseFolder(dir string) (err error) {
	if dir == "" {
		dir, err = NewFolder()
	} else {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return err
	}
	claim, err := os.Open(dir)
	if err != nil {
		return err
	}
	// Some file systems cannot lock a folder, which is no reason not to run.
	if errors.Is(syscall.Flock(int(claim.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		err = fmt.Errorf("another run is writing in %s; wait for it, or name another folder", dir)
	} else {
		err = setAside(dir, o.Entries)
	}
	if err != nil {
		return errors.Join(err, claim.Close())
	}
	o.Out, o.claim = dir, claim
	return nil
}

// ReleaseFolder is for a caller that does not go on to Run.
func (o *Options) ReleaseFolder() { _ = o.claim.Close() } // it was only read

// setAside moves an earlier run to earlier/, so that it is neither mixed with the new one nor lost.
func setAside(dir string, entries []Entry) error {
	earlier, err := os.Stat(filepath.Join(dir, historyFile))
	if err != nil {
		earlier, err = os.Stat(filepath.Join(dir, exploration.File))
	}
	if err != nil {
		return checkWritable(dir)
	}
	archive := filepath.Join(dir, "earlier", earlier.ModTime().Format("2006-01-02-150405.000"))
	if err := os.MkdirAll(archive, 0o755); err != nil {
		return err
	}
	names := []string{historyFile, "result.json", "junit.xml", "report.html", labLogs}
	if runfolder.Has(dir, exploration.File) {
		names = append(names, exploration.File, exploration.TrialsFolder, exploration.ViolationsFolder, exploration.NotReplayedFolder)
	}
	for _, entry := range entries {
		names = append(names, entry.Folder())
	}
	others, _ := filepath.Glob(filepath.Join(dir, "*", ScenarioFolder))
	for _, other := range others {
		names = append(names, filepath.Base(filepath.Dir(other)))
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(archive, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

func checkWritable(dir string) error {
	file, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return fmt.Errorf("%s cannot be written to: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// saveReason keeps why a lab did not come up, which is all the log there is if no node started.
func saveReason(dir string, reason error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "error.txt"), []byte(reason.Error()+"\n"), 0o644)
}

// Enough for the results of the catalogue, though perhaps not for its report.html.
const roomForResults = 4 << 20

// keepRoom takes up room on a folder's disk, to give back when the results are written. Its file has no name, so a killed run leaves none.
func keepRoom(dir string) (free func()) {
	file, err := os.CreateTemp(dir, ".room")
	if err != nil {
		return func() {}
	}
	_ = os.Remove(file.Name())
	_, _ = io.CopyN(file, rand.Reader, roomForResults) // a disk that is full already is the guard's to report
	return func() { _ = file.Close() }
}
