package runfolder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/util/suggest"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// A RecordedArm can be looked at as it was at any moment.
type RecordedArm struct {
	Arm scenario.Arm

	dir        string
	entries    []history.Entry
	began, end time.Time
}

// OpenArm reads one arm of a run. The scenario's folder may be left empty if the run has only one.
func OpenArm(dir, folder, armName string) (*RecordedArm, error) {
	folder, err := chooseScenario(dir, folder)
	if err != nil {
		return nil, err
	}
	recorded := &RecordedArm{dir: filepath.Join(dir, folder, armName)}
	var bindings scenario.Bindings
	var begun []string
	var version string
	err = Scan(dir, func(e history.Entry) {
		if e.Scenario == folder && e.Planned != nil {
			version = e.Planned.Versions["kubernetes"]
		}
		if e.Scenario == folder && e.Lab != nil {
			version = cmp.Or(e.Lab.Versions["slurm"], e.Lab.Versions["condor"], version)
		}
		if e.Scenario == folder && e.Began != nil {
			begun = append(begun, e.Arm)
		}
		if e.Scenario != folder || e.Arm != armName {
			return
		}
		if e.Began != nil {
			recorded.began = e.Time
			bindings = scenario.Bindings{ID: e.Began.ID, Nodes: e.Began.Nodes, ToolsImage: "tools", Version: version}
		}
		// What follows the end is the clean-up.
		if len(recorded.entries) == 0 || !recorded.entries[len(recorded.entries)-1].Ended {
			recorded.entries = append(recorded.entries, e)
			recorded.end = e.Time
		}
	})
	if err != nil {
		return nil, err
	}
	if !slices.Contains(begun, armName) {
		return nil, fmt.Errorf("--arm: %w", suggest.Unknown("arm", armName, begun))
	}
	doc, err := scenario.LoadConfined(filepath.Join(dir, folder, ScenarioFolder, scenario.MainFile))
	if err != nil {
		return nil, err
	}
	// An untreated arm is not in the file, and has the fault arm's names.
	index := slices.IndexFunc(doc.Arms, func(arm scenario.Arm) bool { return arm.Name == armName })
	if index < 0 {
		index = slices.IndexFunc(doc.Arms, func(arm scenario.Arm) bool { return arm.Kind == scenario.FaultArm })
	}
	recorded.Arm, err = doc.Bind(index, bindings)
	return recorded, err
}

func chooseScenario(dir, wanted string) (string, error) {
	result, err := Result(dir)
	if err != nil {
		return "", err
	}
	var folders []string
	for _, s := range result.Scenarios {
		folders = append(folders, s.Folder)
	}
	switch {
	case wanted == "" && len(folders) == 1:
		return folders[0], nil
	case wanted == "":
		return "", fmt.Errorf("choose one of the run's scenarios with --scenario: %s", strings.Join(folders, ", "))
	case !slices.Contains(folders, wanted):
		return "", fmt.Errorf("--scenario: %w", suggest.Unknown("scenario", wanted, folders))
	}
	return wanted, nil
}

// At returns what conditions saw at a moment, which is the arm's end if it is empty. Values from `remember` are not kept.
func (r *RecordedArm) At(moment string, kinds []evidence.Kind) (input condition.Input, err error) {
	if r.Arm.Lab.Kind == nil && moment == "" {
		return r.batchEnd()
	}
	at, err := r.parseMoment(moment)
	if err != nil {
		return input, err
	}
	var replay collect.Replay
	// A Slurm or HTCondor lab records all its nodes and jobs at each change.
	scheduler := json.RawMessage("{}")
	for _, e := range r.entries {
		switch {
		case e.Time.After(at):
		case e.Object != nil && r.Arm.Lab.Kind == nil:
			scheduler = e.Object.Content
		case e.Object != nil:
			err = errors.Join(err, replay.AddObject(e.Object.Content, e.Object.Kind, e.Object.Deleted))
		case e.Facts != nil:
			replay.AddFacts(e.Facts.Node, e.Facts.Facts)
		}
	}
	input.Objects = evidence.Objects{}
	for _, kind := range slices.Concat(r.Arm.Kinds, kinds) {
		if !r.kept(kind) {
			return input, fmt.Errorf("the run kept no objects of the kind %q; it keeps Kueue's, and those that the scenario reads", kind)
		}
		input.Objects[kind] = replay.Objects(kind)
	}
	set, unread := replay.Evidence(filepath.Join(r.dir, "logs"), at)
	if unread == nil {
		unread = json.Unmarshal(scheduler, set)
	}
	if err := errors.Join(err, unread); err != nil {
		return input, fmt.Errorf("the history is damaged: %w", err)
	}
	input.State = condition.View(set, at)
	return input, nil
}

// kept tells an empty list from one that nobody watched.
func (r *RecordedArm) kept(kind evidence.Kind) bool {
	_, always := collect.ResourceOf(kind.Kind)
	recorded := slices.ContainsFunc(r.entries, func(e history.Entry) bool { return e.Object != nil && e.Object.Kind == kind.Kind })
	return always || recorded || slices.Contains(r.Arm.Kinds, kind)
}

// batchEnd has the daemons' logs too, which the history lacks.
func (r *RecordedArm) batchEnd() (input condition.Input, err error) {
	text, err := os.ReadFile(filepath.Join(r.dir, "evidence.json"))
	if err != nil {
		return input, err
	}
	saved := evidence.Saved{Set: &evidence.Set{}}
	if err := json.Unmarshal(text, &saved); err != nil {
		return input, fmt.Errorf("%s is damaged: %w", filepath.Join(r.dir, "evidence.json"), err)
	}
	return condition.Input{State: condition.View(saved.Set, saved.CapturedAt)}, nil
}

func (r *RecordedArm) parseMoment(moment string) (at time.Time, err error) {
	const day = 24 * time.Hour
	offset, offsetErr := time.ParseDuration(moment)
	clock, clockErr := time.Parse("15:04:05Z", moment)
	switch {
	case moment == "":
		return r.end, nil
	case offsetErr == nil:
		at = r.began.Add(offset)
	case clockErr == nil:
		// A report cuts a time to a tenth of a second, and so means the end of that tenth.
		at = r.began.Truncate(day).Add(clock.Sub(clock.Truncate(day)) + 100*time.Millisecond)
		if r.began.Sub(at) > day/2 {
			at = at.Add(day)
		}
	default:
		return at, fmt.Errorf("--at: %q is no moment; write it like 20s or 09:30:05.2Z", moment)
	}
	if at.Before(r.began) || at.After(r.end.Add(time.Second)) {
		return at, fmt.Errorf("--at %s: the arm ran for %.0f s from %s; choose a moment in that time", moment, r.end.Sub(r.began).Seconds(), r.began.UTC().Format("15:04:05.0Z"))
	}
	return at, nil
}
