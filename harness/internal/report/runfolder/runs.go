package runfolder

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/wedge/wedge/reports"
)

// Runs are results, by the absolute paths of their folders.
type Runs map[string]reports.Result

// ReadAll reads the runs in and under dirs, each once. Each of dirs must hold one.
func ReadAll(dirs ...string) (Runs, error) {
	runs := Runs{}
	for _, dir := range dirs {
		found, err := find(dir)
		if err != nil {
			return nil, err
		}
		for _, folder := range found {
			runs[folder], err = Result(folder)
			if err != nil {
				return nil, err
			}
		}
	}
	return runs, nil
}

// Merge makes one result, which names the runs by their paths from base, or with none from the working directory.
func (r Runs) Merge(base string) (merged reports.Result, err error) {
	base, err = resolve(base)
	if err != nil {
		return merged, err
	}
	byFolder := map[string]reports.Result{}
	for dir, result := range r {
		relative, err := filepath.Rel(base, dir)
		if err != nil {
			return merged, err
		}
		byFolder[filepath.ToSlash(relative)] = result
	}
	return reports.Merge(byFolder), nil
}

// Baseline reads a result to compare with: a result.json, a folder that has one, or the runs under a folder.
func Baseline(path string) (reports.Result, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return reports.Result{}, fmt.Errorf("%s: there is no such file or folder", path)
	case !info.IsDir():
		return readResult(path)
	case Has(path, ResultFile) && !IsRun(path):
		return readResult(filepath.Join(path, ResultFile))
	}
	runs, err := ReadAll(path)
	return reports.Merge(runs), err
}
