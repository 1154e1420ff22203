package exploration

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wedge/wedge/reports"
)

// A Found is a search's folder, and its result.
type Found struct {
	Dir string
	Exploration
}

// Find reads every search in these folders and below them. It passes over merged results, and those that a later search has set aside.
func Find(dirs ...string) (all []Found, err error) {
	for _, top := range dirs {
		err = filepath.WalkDir(top+string(filepath.Separator), func(file string, entry fs.DirEntry, unreadable error) error {
			switch {
			case unreadable != nil:
				return fs.SkipDir // the search for run folders reports it
			case entry.IsDir() && entry.Name() == "earlier":
				return fs.SkipDir
			case entry.Name() != File:
				return nil
			}
			found, err := read(file)
			isKnown := slices.ContainsFunc(all, func(other Found) bool { return other.Dir == found.Dir })
			if err == nil && found.Searches == nil && !isKnown {
				all = append(all, found)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func read(file string) (found Found, err error) {
	found.Dir, err = filepath.Abs(filepath.Dir(file))
	if err != nil {
		return found, err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return found, err
	}
	if err := json.Unmarshal(text, &found.Exploration); err != nil {
		return found, fmt.Errorf("%s is damaged; copy it again from where the search ran: %w", file, err)
	}
	if found.SchemaVersion != reports.SchemaVersion {
		return found, fmt.Errorf("%s has the schemaVersion %d, and this Wedge reads %d; use the Wedge that wrote it", file, found.SchemaVersion, reports.SchemaVersion)
	}
	return found, nil
}

// Merge adds up searches, and lists each violation once. Its paths start at out.
func Merge(all []Found, out string) (Exploration, error) {
	merged := Exploration{SchemaVersion: reports.SchemaVersion, Violations: []Violation{}}
	var spaces []string
	out, err := filepath.Abs(out)
	if err != nil {
		return merged, err
	}
	for _, found := range all {
		folder, err := filepath.Rel(out, found.Dir)
		if err != nil {
			return merged, err
		}
		spaces = append(spaces, found.Space)
		merged.add(found.Exploration, filepath.ToSlash(folder))
	}
	merged.Space = strings.Join(slices.Compact(slices.Sorted(slices.Values(spaces))), ", ")
	merged.StandIns = slices.Compact(slices.Sorted(slices.Values(merged.StandIns)))
	return merged, nil
}

func (e *Exploration) add(part Exploration, folder string) {
	e.Searches = append(e.Searches, Search{folder, part.Space, part.Seed, part.Versions, part.Trials, part.Verdict()})
	e.StandIns = append(e.StandIns, part.StandIns...)
	e.Trials += part.Trials
	e.Replays += part.Replays
	e.Seconds += part.Seconds
	e.Stopped = cmp.Or(e.Stopped, part.Stopped)
	for _, coverage := range part.Invariants {
		e.AddCoverage(coverage)
	}
	for _, operation := range part.Operations {
		e.AddOperation(operation)
	}
	for _, trial := range part.Unjudged {
		e.Unjudged = append(e.Unjudged, Unjudged{path.Join(folder, trial.Trial), trial.Why})
	}
	for _, v := range part.NotReplayed {
		v.Scenario = path.Join(folder, v.Scenario)
		e.NotReplayed = append(e.NotReplayed, v)
	}
	for _, v := range part.Violations {
		v.Scenario = path.Join(folder, v.Scenario)
		e.addViolation(v)
	}
}

// addViolation keeps the shorter of two that are alike.
func (e *Exploration) addViolation(v Violation) {
	i := slices.IndexFunc(e.Violations, func(other Violation) bool {
		return other.Invariant == v.Invariant && slices.Equal(other.Essence, v.Essence)
	})
	if i < 0 {
		e.Violations = append(e.Violations, v)
		return
	}
	duplicates := e.Violations[i].Duplicates + v.Duplicates + 1
	if len(v.Operations) < len(e.Violations[i].Operations) {
		e.Violations[i] = v
	}
	e.Violations[i].Duplicates = duplicates
}
