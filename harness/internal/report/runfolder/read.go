// Package runfolder finds run folders, and reads them back.
package runfolder

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/wedge/wedge/harness/internal/verdict"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// The files of a run folder.
const (
	HistoryFile = "history.jsonl"
	ResultFile  = "result.json"
	ReportFile  = "report.html"
	JUnitFile   = "junit.xml"
	// LabLogs is a folder. So is ScenarioFolder, in each scenario's, which has the scenario as it ran.
	LabLogs        = "lab-logs"
	ScenarioFolder = "_scenario"
)

// Result reads a folder's result.json. A run that was killed has none, and is judged from its history.
func Result(dir string) (reports.Result, error) {
	result, err := readResult(filepath.Join(dir, ResultFile))
	if !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	var judged []history.Entry
	err = Scan(dir, func(e history.Entry) {
		if e.Object == nil && e.Facts == nil {
			judged = append(judged, e)
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = notARun(dir)
	}
	return verdict.Judge(judged), err
}

func notARun(dir string) error {
	return fmt.Errorf("%s holds no run: there is no %s or %s. Name a folder that `wedge run --out` wrote", dir, ResultFile, HistoryFile)
}

// readResult reads a result.json, of a run or merged.
func readResult(path string) (result reports.Result, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(text, &result)
	// A newer format may not fit these types, and that is the better explanation.
	if newer := checkVersion(path, result.SchemaVersion); newer != nil {
		return result, newer
	}
	if err == nil && (result.SchemaVersion < 1 || !slices.Contains([]reports.Verdict{reports.Pass, reports.Fail, reports.Inconclusive}, result.Verdict)) {
		err = errors.New("it lacks a schemaVersion or a verdict")
	}
	if err != nil {
		return result, fmt.Errorf("%s is no result of Wedge's: %w. If it is damaged, remove it, and the run is judged from its %s", path, err, HistoryFile)
	}
	for i, s := range result.Scenarios {
		result.Scenarios[i].Folder = cmp.Or(s.Folder, s.Name)
	}
	return result, nil
}

func checkVersion(path string, version int) error {
	if version > reports.SchemaVersion {
		return fmt.Errorf("%s has schemaVersion %d, and this Wedge reads up to %d; use a newer Wedge", path, version, reports.SchemaVersion)
	}
	return nil
}

// Scan reads a folder's history one entry at a time, so that its size does not matter. A last line that was cut off is left out.
func Scan(dir string, visit func(history.Entry)) error {
	path := filepath.Join(dir, HistoryFile)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := json.NewDecoder(bufio.NewReaderSize(file, 64<<10))
	for line := 1; ; line++ {
		var e history.Entry
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if newer := checkVersion(path, e.SchemaVersion); newer != nil {
			return newer
		}
		if err != nil {
			return fmt.Errorf("%s:%d is damaged: %w. Without that line, the rest can be read", path, line, err)
		}
		visit(e)
	}
}

// HistoryIsWhole tells whether the history can be read, and follows each of the result's arms to its end.
func HistoryIsWhole(dir string, result reports.Result) bool {
	type arm struct{ scenario, name string }
	ended := map[arm]bool{}
	err := Scan(dir, func(e history.Entry) {
		if e.Ended || e.Trouble != "" {
			ended[arm{e.Scenario, e.Arm}] = true
		}
	})
	for _, s := range result.Scenarios {
		for _, a := range s.Arms {
			// Trouble with no arm is the lab's, and ends them all.
			if !ended[arm{s.Folder, a.Name}] && !ended[arm{s.Folder, ""}] {
				return false
			}
		}
	}
	return err == nil && len(result.Scenarios) > 0
}
