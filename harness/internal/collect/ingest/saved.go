package ingest

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/slurm"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// savedIn lists the evidence of each arm, if the folder is a run's, a scenario's or an arm's. Their other files only repeat it.
func savedIn(folder string) (paths []string, isRun bool) {
	if own := filepath.Join(folder, "evidence.json"); startsAsSaved(own) {
		return []string{own}, true
	}
	for up, pattern := range map[string]string{".": "*/*/evidence.json", "..": "*/evidence.json"} {
		if isFile(filepath.Join(folder, up, "history.jsonl")) {
			names, _ := fs.Glob(os.DirFS(folder), pattern) // the pattern is sound
			for _, name := range names {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths, len(paths) > 0
}

func startsAsSaved(path string) bool {
	if !isFile(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 64)) // an error comes again when it is read
	return bytes.Contains(head, []byte(`"schemaVersion"`))
}

// A savedRun is an arm's evidence, with the text that it was read from.
type savedRun struct {
	detect.Input
	from place
}

// findings point to the line that has their words, or else to the name of their subject.
func (s savedRun) findings() []reports.Finding {
	findings := detect.Run(s.Input)
	for _, f := range findings {
		for i, quote := range f.Evidence {
			start, _, _ := strings.Cut(quote.Text[:min(len(quote.Text), 40)], `"`)
			at := strings.Index(s.from.text, start)
			if at < 0 || len(start) < 16 {
				at = max(0, strings.Index(s.from.text, `"name": "`+path.Base(f.Subject)+`"`))
			}
			f.Evidence[i].File = s.from.file
			f.Evidence[i].Line = s.from.line + strings.Count(s.from.text[:at], "\n")
		}
	}
	return findings
}

// readSaved reads a run's evidence.json, which is whole and is joined with nothing.
func (f *file) readSaved(it item) bool {
	if !bytes.Contains(it.text, []byte(`"schemaVersion"`)) || !bytes.Contains(it.text, []byte(`"capturedAt"`)) {
		return false
	}
	saved := evidence.Saved{Set: &evidence.Set{}}
	err := decode(withoutHugeExponents(it.text), &saved)
	if saved.SchemaVersion > reports.SchemaVersion {
		f.refusal = fmt.Errorf("its schemaVersion is %d, and this wedge reads up to %d; use a newer wedge", saved.SchemaVersion, reports.SchemaVersion)
		return true
	}
	in := detect.Input{Set: saved.Set, Now: saved.CapturedAt}
	if err == nil {
		// A later release may save thresholds that this one lacks.
		known := detect.DefaultThresholds().ByName()
		maps.DeleteFunc(saved.Thresholds, func(name, _ string) bool { return known[name] == "" })
		in.Thresholds, err = detect.DefaultThresholds().With(saved.Thresholds)
	}
	if err == nil && (in.Now.IsZero() || hasNull(in.Pods) || hasNull(in.GonePods) || hasNull(in.Jobs) || hasNull(in.JobSets) ||
		hasNull(in.Workloads) || hasNull(in.LocalQueues) || hasNull(in.Events) || hasNull(in.Nodes) || hasNull(in.Others)) {
		err = fmt.Errorf("it has null in place of its time or an object")
	}
	if err != nil {
		f.refusal = fmt.Errorf("this is not evidence as wedge saves it: %w", err)
		return true
	}
	addSlurmHistory(in.Set)
	f.saved = append(f.saved, savedRun{in, place{f.name, it.line, string(it.text)}})
	return true
}

func hasNull[T any](objects []*T) bool { return slices.Contains(objects, nil) }

// addSlurmHistory reads slurmctld's log, as `wedge diagnose --slurm` did on the lab's nodes.
func addSlurmHistory(set *evidence.Set) {
	if set.Slurm == nil || set.Slurm.History != nil {
		return
	}
	set.Slurm.History = map[string][]evidence.SlurmEvent{}
	for _, node := range set.Slurm.Nodes {
		set.Slurm.History[node.Name] = nil
	}
	for _, log := range set.DaemonLogs {
		if log.Daemon == "slurmctld" {
			_ = slurm.ReadHistory(strings.NewReader(strings.Join(log.Lines, "\n")), time.UTC, set.Slurm.History) // memory gives no error
		}
	}
}
