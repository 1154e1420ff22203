package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// A job is one arm of one scenario, waiting for its turn.
type job struct {
	doc   Entry
	index int
	name  string
	// untreated is set if it runs the remedy arm of that index without its remedy.
	untreated bool
	// peers are the arms whose results tell it how long to watch: the fault arms of a control or
	// a prevention, and the remedy arms of an untreated one.
	peers []*job
	// comparison is a remedy arm's untreated arm.
	comparison *job
	// leave keeps the arm's state for the user to look at.
	leave bool
	// share is set if the arm takes its steps on the control plane together with others.
	share func(ctx context.Context, step func() error) error
	// allStill is set for a doubtful arm that has such others: a breach that takes time counts only once they are still.
	doubtful bool
	allStill func(breached bool) bool

	progress  armProgress
	sandboxID string
	// without names the detectors that it leaves out, beside those of the options.
	without []string
}

func (j *job) arm() scenario.Arm { return j.doc.Arms[j.index] }
func (j *job) scenario() string  { return j.doc.Folder() }
func (j *job) title() string     { return j.scenario() + " / " + j.name }

// plan lists an entry's jobs, and announces them in the history.
func (r *runner) plan(doc Entry) (jobs []*job) {
	for i, arm := range doc.Arms {
		if len(r.Arms) == 0 && (r.OnRequest || !arm.OnRequest) || slices.Contains(r.Arms, arm.Name) {
			jobs = append(jobs, &job{doc: doc, index: i, name: arm.Name})
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	findFaultArms(jobs)
	untreated := r.untreatedArms(jobs)

	planned := r.describe(doc)
	for _, j := range jobs {
		planned.Arms = append(planned.Arms, j.planned())
	}
	record := r.history.For(doc.Folder(), "")
	record(history.Entry{Planned: planned})
	if err := doc.Export(filepath.Join(r.Out, doc.Folder(), ScenarioFolder)); err != nil {
		record(history.Entry{Trouble: "saving the scenario: " + err.Error()})
	}
	return append(jobs, untreated...)
}

func (r *runner) describe(doc Entry) *history.Planned {
	planned := &history.Planned{Name: string(doc.Metadata.Name), Matrix: doc.Matrix, Repeat: doc.Repeat, Unaffected: doc.Spec.Unaffected(),
		Summary: doc.Spec.Summary, File: doc.File, Params: doc.Params(), Versions: map[string]string{},
		Thresholds: map[string]string{}, StandIns: doc.StandIns(), Without: r.Without}
	if timescale.Factor() > 1 {
		planned.TimeScale = timescale.Factor()
	}
	if wanted := doc.Spec.Lab.Kind; wanted != nil {
		planned.Thresholds = doc.Arms[0].Thresholds.ByName()
		planned.Versions = wanted.Versions.OfCluster() // an arm that uses a workload image adds its release
	}
	return planned
}

func (j *job) planned() history.PlannedArm {
	planned := history.PlannedArm{Name: j.name, Kind: string(j.arm().Kind), Summary: j.arm().Summary}
	for _, peer := range j.peers {
		planned.ComparedWith = append(planned.ComparedWith, peer.name)
	}
	if j.comparison != nil {
		planned.Untreated = j.comparison.name
	}
	return planned
}

// findFaultArms gives the control every fault arm that has its symptom, and a prevention the one that it changes.
func findFaultArms(jobs []*job) {
	for _, j := range jobs {
		for _, other := range jobs {
			arm, fault := j.arm(), other.arm()
			if fault.Kind != scenario.FaultArm || !fault.Broken() {
				continue
			}
			if arm.Kind == scenario.ControlArm && !fault.OwnSymptom || arm.Kind == scenario.PreventionArm && arm.Fault == fault.Name {
				j.peers = append(j.peers, other)
			}
		}
	}
}

// untreatedArms returns one for each state from which a remedy claims to recover.
func (r *runner) untreatedArms(jobs []*job) (untreated []*job) {
	byState := map[string]*job{}
	for _, j := range jobs {
		arm := j.arm()
		if arm.Remedy == nil || arm.Remedy.Outcome != scenario.Cleared || switchedOff(arm.Remedy, r.Without) {
			continue
		}
		state := untreatedState(arm)
		if byState[state] == nil {
			// No arm of a scenario can have an underscore in its name.
			byState[state] = &job{doc: j.doc, index: j.index, name: "without_" + j.name, untreated: true}
			untreated = append(untreated, byState[state])
		}
		j.comparison = byState[state]
		j.comparison.peers = append(j.comparison.peers, j)
	}
	return untreated
}

// untreatedState is the same for arms that differ in nothing but the remedy itself and what they expect.
func untreatedState(arm scenario.Arm) string {
	state := fmt.Sprint(arm.Fault, arm.Params)
	for _, steps := range [][]scenario.Step{arm.Remedy.Before, arm.Remedy.After} {
		for step := range scenario.AllSteps(steps) {
			state += fmt.Sprintf("%s %q,", step.At, step.Text)
		}
		state += ";"
	}
	return state
}

func switchedOff(r *scenario.Remedy, without []string) bool {
	return slices.Contains(without, cmp.Or(string(r.Use), string(r.Name)))
}
