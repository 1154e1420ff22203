package run

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/fake"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/progress"
	"github.com/wedge/wedge/harness/internal/verdict"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// A fakeHost has fake labs, and no load unless it is said to be overloaded.
type fakeHost struct {
	room     int
	overload string
	// wrap, if set, stands between the run and each lab.
	wrap func(lab.Lab) lab.Lab
}

func (h fakeHost) open(context.Context, []*job) (lab.Lab, error) {
	opened := fake.New(cmp.Or(h.room, 3))
	if h.wrap != nil {
		return h.wrap(opened), nil
	}
	return opened, nil
}
func (fakeHost) getImages(context.Context, []*job) error { return nil }
func (fakeHost) labsAtOnce() int                         { return 1 }
func (fakeHost) admit(context.Context, bool) func()      { return func() {} }
func (fakeHost) IntendLoad(int) func()                   { return func() {} }
func (h fakeHost) OverloadSince(time.Time) string        { return h.overload }
func (fakeHost) check(context.Context)                   {}

// A trial is a scenario for the fake lab. Its spec is added to the common part, and has $ for `exec` on the controller.
type trial struct {
	spec    string
	options Options
	host    fakeHost
}

const commonPart = `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: trial}
spec:
  summary: A trial.
  lab: {slurm: {workers: 1}}
  let:
    drained: slurmNodes[0].outOfService
    jobRan: slurmJobs.exists(j, j.state == "COMPLETED")
  healthy: size(slurmJobs) == 0 || jobRan
`

var shortExec = regexp.MustCompile(`\$ ("[^"]*")`)

func (tr trial) run(t *testing.T) reports.Scenario {
	t.Helper()
	spec := strings.NewReplacer("\t\t\t", "  ", "\t", "").Replace(shortExec.ReplaceAllString(tr.spec, "exec: {node: controller, run: $1}"))
	doc, err := scenario.Parse([]byte(commonPart+spec), "trial.yaml")
	if err != nil {
		t.Fatal(err)
	}
	options := tr.options
	options.Entries = EntriesOf(doc)
	return runOn(t, tr.host, options).Scenarios[0]
}

// runOn takes a run through a host's labs, on a fake clock.
func runOn(t *testing.T, h host, options Options) (result reports.Result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &runner{Options: options, host: h}
		r.Out = t.TempDir()
		r.Log = progress.New(io.Discard)
		var err error
		r.history, err = history.Create(filepath.Join(r.Out, historyFile))
		if err != nil {
			t.Fatal(err)
		}
		r.runAll(t.Context())
		entries, err := r.history.Entries()
		if err := errors.Join(err, r.history.Close()); err != nil {
			t.Fatal(err)
		}
		result = verdict.Judge(entries)
	})
	return result
}

// An expectation is an arm's verdict, and words that its report must have.
type expectation struct {
	verdict reports.Verdict
	says    string
}

func passes(says string) expectation       { return expectation{reports.Pass, says} }
func fails(says string) expectation        { return expectation{reports.Fail, says} }
func inconclusive(says string) expectation { return expectation{reports.Inconclusive, says} }

type arms = map[string]expectation

// expect holds each arm against its expectation. An arm that has none must pass.
func (tr trial) expect(t *testing.T, expected arms) {
	t.Helper()
	result := tr.run(t)
	for _, arm := range result.Arms {
		var report strings.Builder
		reports.Result{Scenarios: []reports.Scenario{{Arms: []reports.Arm{arm}}}}.WriteText(&report, false)
		want := cmp.Or(expected[arm.Name], passes(""))
		if arm.Verdict != want.verdict || !strings.Contains(report.String(), want.says) {
			t.Errorf("%s: want %s, with %q; got%s", arm.Name, want.verdict, want.says, report.String())
		}
		delete(expected, arm.Name)
	}
	if len(expected) > 0 {
		t.Errorf("these arms did not run: %v", expected)
	}
}

// A trialCase is a row of a table.
type trialCase struct {
	trial
	arms
}

func runCases(t *testing.T, cases map[string]trialCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { c.expect(t, c.arms) })
	}
}
