package runfolder

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/wedge/wedge/harness/internal/report/scrub"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// Cleaned is a run as it may be published.
type Cleaned struct {
	Dir    string
	Result reports.Result
	// Scrubber has learnt the secrets of the whole folder.
	Scrubber *scrub.Scrubber
}

// Clean reads the whole folder first: a secret with a label in one file may have none in another.
// What cannot be read is passed over, since no report can show it either.
func Clean(dir string, result reports.Result) (Cleaned, error) {
	folder := os.DirFS(dir)
	var own []scrub.File
	for _, s := range result.Scenarios {
		eachFile(folder, path.Join(s.Folder, ScenarioFolder), func(file scrub.File) {
			if text, notText := yamlfile.Decode(file.Text, file.Name); notText == nil {
				own = append(own, scrub.File{Name: file.Name, Text: text})
			}
		})
	}
	scrubber := scrub.New(own, false)
	for _, s := range result.Scenarios {
		for _, arm := range s.Arms {
			eachFile(folder, path.Join(s.Folder, arm.Name), scrubber.Learn)
		}
	}
	labFiles, _ := fs.Glob(folder, LabLogs+"/*")
	for _, name := range labFiles {
		if text, err := fs.ReadFile(folder, name); err == nil {
			scrubber.Learn(scrub.File{Name: name, Text: text})
		}
	}
	_ = Scan(dir, func(e history.Entry) {
		if e.Facts == nil {
			line, _ := json.Marshal(e) // it was just read from JSON
			scrubber.Learn(scrub.File{Name: HistoryFile, Text: line})
		}
	})
	clean, err := cleanResult(scrubber, result)
	return Cleaned{Dir: dir, Result: clean, Scrubber: scrubber}, err
}

func eachFile(folder fs.FS, root string, visit func(scrub.File)) {
	_ = fs.WalkDir(folder, root, func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.Type().IsRegular() {
			return nil
		}
		if text, err := fs.ReadFile(folder, name); err == nil {
			visit(scrub.File{Name: name, Text: text})
		}
		return nil
	})
}

// cleanResult keeps the names that lead to files and to the history's entries.
func cleanResult(scrubber *scrub.Scrubber, result reports.Result) (reports.Result, error) {
	clean, err := scrub.CleanValue(scrubber, ResultFile, result)
	if err != nil {
		return clean, err
	}
	for i, s := range result.Scenarios {
		clean.Scenarios[i].Folder = s.Folder
		for j, arm := range s.Arms {
			clean.Scenarios[i].Arms[j].Name = arm.Name
		}
	}
	return clean, nil
}

// Scan gives the history's entries without their secrets.
// Objects and facts, which are most of it, come as they are: a report shows only their names and states.
func (c Cleaned) Scan(visit func(history.Entry)) error {
	var unclean error
	err := Scan(c.Dir, func(e history.Entry) {
		if e.Object != nil || e.Facts != nil {
			visit(e)
			return
		}
		clean, err := scrub.CleanValue(c.Scrubber, HistoryFile, e)
		unclean = errors.Join(unclean, err)
		clean.Scenario = e.Scenario
		clean.Arm = e.Arm
		visit(clean)
	})
	return errors.Join(err, unclean)
}
