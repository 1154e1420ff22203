package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/wedge/wedge/harness/internal/report/page"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/reports"
)

var errForeign = errors.New("was not written by Wedge, and would be lost")

// signatures are in every file of that name that any release has written.
var signatures = map[string]string{
	page.IndexFile:       "· Wedge</title>",
	runfolder.ReportFile: "· Wedge</title>",
	runfolder.JUnitFile:  `<testsuites name="wedge"`,
}

func refuseForeign(dir string, names ...string) error {
	for _, name := range names {
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if len(text) > 0 && !bytes.Contains(text, []byte(signatures[name])) {
			return fmt.Errorf("%s %w; move it away, or name another folder with --out", path, errForeign)
		}
	}
	return nil
}

func makeMergedFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if runfolder.IsRun(dir) {
		return fmt.Errorf("%s has a %s that is no merged one, and it would be lost; name another folder", dir, runfolder.ResultFile)
	}
	return refuseForeign(dir, page.IndexFile, runfolder.JUnitFile)
}

// rewriteReport writes one run's report again, and returns the page to open.
func rewriteReport(run runfolder.Cleaned, warnings io.Writer) (string, error) {
	report := filepath.Join(run.Dir, runfolder.ReportFile)
	if err := refuseForeign(run.Dir, runfolder.ReportFile); err != nil {
		return "", err
	}
	if runfolder.Has(run.Dir, runfolder.ReportFile) && !runfolder.HistoryIsWhole(run.Dir, run.Result) {
		fmt.Fprintf(warnings, "warning: %s is missing, damaged or cut short, so %s is kept as it was; remove it to get one from what is left\n",
			runfolder.HistoryFile, report)
		return report, nil
	}
	if !runfolder.Has(run.Dir, runfolder.ResultFile) {
		if err := refuseForeign(run.Dir, runfolder.JUnitFile); err != nil {
			return "", err
		}
		if err := run.Result.Save(run.Dir); err != nil {
			return "", err
		}
	}
	return report, page.WriteClean(run)
}

// addMissingReport only warns, since the run's folder may be read-only, which costs the index a link and no more.
func addMissingReport(run runfolder.Cleaned, warnings io.Writer) {
	if runfolder.Has(run.Dir, runfolder.ReportFile) {
		return
	}
	if err := page.WriteClean(run); err != nil {
		fmt.Fprintln(warnings, err)
	}
}

// saveMerged returns the page to open.
func saveMerged(dir string, merged reports.Result, warnings io.Writer) (string, error) {
	index := filepath.Join(dir, page.IndexFile)
	if run, lost := lostVerdict(dir, merged); lost {
		fmt.Fprintf(warnings, "warning: the history of %s is now cut short, so %s is kept as it was; remove the %s beside it to merge what is left\n",
			run, index, runfolder.ResultFile)
		return index, nil
	}
	return index, errors.Join(merged.Save(dir), page.WriteIndex(dir, merged))
}

// lostVerdict finds a run that the earlier merge in dir could judge, and that now has only part of its history.
func lostVerdict(dir string, merged reports.Result) (folder string, lost bool) {
	earlier, err := runfolder.Baseline(filepath.Join(dir, runfolder.ResultFile))
	if err != nil || earlier.Merged == nil {
		return "", false
	}
	for _, run := range merged.Merged.Runs {
		folder := filepath.Join(dir, run.Folder)
		wasJudged := slices.ContainsFunc(earlier.Merged.Runs, func(before reports.Run) bool {
			return before.Folder == run.Folder && before.Verdict != reports.Inconclusive
		})
		if wasJudged && run.Verdict == reports.Inconclusive && !runfolder.Has(folder, runfolder.ResultFile) {
			return folder, true
		}
	}
	return "", false
}
