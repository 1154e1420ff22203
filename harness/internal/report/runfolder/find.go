package runfolder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// superseded is where a run folder keeps the runs that came before.
const superseded = "earlier"

// Has tells whether a folder holds a file of that name.
func Has(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// IsRun tells a run's own folder from any other, a merged result's included.
func IsRun(dir string) bool {
	if Has(dir, HistoryFile) {
		return true
	}
	result, err := readResult(filepath.Join(dir, ResultFile))
	// One that cannot be read must be refused later, and not passed over.
	return !errors.Is(err, fs.ErrNotExist) && result.Merged == nil
}

// resolve gives a folder one name, however it was reached.
func resolve(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func find(dir string) (found []string, err error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: there is no such folder", dir)
	} else if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the run folder", dir)
	}
	top, err := resolve(dir)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return err
		case entry.Name() == superseded && path != top:
			return fs.SkipDir
		case IsRun(path):
			found = append(found, path)
		}
		return nil
	})
	if err == nil && len(found) == 0 {
		err = notARun(dir)
	}
	return found, err
}
