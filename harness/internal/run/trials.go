package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/doctor"
	"github.com/wedge/wedge/harness/internal/lab/kind"
	"github.com/wedge/wedge/harness/internal/run/hostload"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

const (
	// Arms with only kwok's nodes mostly wait.
	kwokArmsPerCore = 12
	// Controllers get this long to remove their own finalizers.
	leftoverTime = 15 * time.Second
)

// A Trial is some arms of a scenario that is run for its result alone.
type Trial struct {
	*scenario.Document
	Arms []string
	// Group keeps it out of the rounds of trials that have another.
	Group string
	// Doubtful has a breach that takes time count only once the other trials of its round are still. It must have one invariant.
	Doubtful bool
}

// A TrialResult is empty if the trial was not run.
type TrialResult struct {
	reports.Scenario
	Entries []history.Entry
}

// Trials keeps one kind lab open for many scenarios, and leaves no run folder. It runs them in rounds,
// whose arms share Kueue's settings and take the steps of `across` once, together.
type Trials struct {
	options Options
	spec    kind.Spec
	meter   *hostload.Meter
	lab     *kind.Lab
	room    int
	// settings are those of the last round.
	settings string
	// cleaning goes on beside the next round.
	cleaning sync.WaitGroup
}

// OpenTrials starts a lab for scenarios that all want the same.
func OpenTrials(ctx context.Context, wanted *scenario.KindLab, options Options) (t *Trials, err error) {
	t = &Trials{options: options, spec: options.kindSpec(wanted), meter: hostload.Start(ctx)}
	t.spec.QuietKueue = true // no trial's logs are kept
	if wanted.Workers > 0 {
		t.spec.Workers = max(t.spec.FewestWorkers, cmp.Or(options.Workers, doctor.RoomForWorkers()))
	}
	t.lab, err = kind.Open(ctx, t.spec, options.Log)
	if err != nil {
		return nil, err
	}
	t.room = kwokArmsPerCore * min(runtime.NumCPU(), 4)
	if wanted.Workers > 0 {
		t.room = t.lab.Workers / int(wanted.Workers)
		t.spec.Workers = t.lab.Workers
		t.spec.FewestWorkers = t.lab.Workers
	}
	return t, nil
}

// Room is how many arms run side by side.
func (t *Trials) Room() int { return t.room }

// Narrow runs no more than so many arms side by side. 0 changes nothing.
func (t *Trials) Narrow(most int) { t.room = min(t.room, cmp.Or(most, t.room)) }

// Close removes the lab, unless it was warm.
func (t *Trials) Close(ctx context.Context) error {
	t.cleaning.Wait()
	if t.lab == nil {
		return nil
	}
	err := t.lab.Close(ctx)
	t.lab = nil
	return err
}

// Run returns the trials' results in their order. After an error, those of the rounds that had ended are there.
func (t *Trials) Run(ctx context.Context, trials []Trial) ([]TrialResult, error) {
	results := make([]TrialResult, len(trials))
	for _, indexes := range inRounds(trials, t.room) {
		var round []Trial
		for _, i := range indexes {
			round = append(round, trials[i])
		}
		ended, err := t.runRound(ctx, round)
		if err != nil {
			return results, err
		}
		for place, i := range indexes {
			results[i] = ended[place]
		}
	}
	return results, nil
}

// inRounds returns the indexes of the trials that can run together.
func inRounds(trials []Trial, room int) (rounds [][]int) {
	var arms []int
	for i, trial := range trials {
		joined := -1
		for r, round := range rounds {
			other := trials[round[0]]
			alike := trial.Group == other.Group && trial.settings() == other.settings()
			if alike && !trial.needsLab() && !other.needsLab() && arms[r]+len(trial.Arms) <= room {
				joined = r
				break
			}
		}
		if joined < 0 {
			joined = len(rounds)
			rounds = append(rounds, nil)
			arms = append(arms, 0)
		}
		rounds[joined] = append(rounds[joined], i)
		arms[joined] += len(trial.Arms)
	}
	return rounds
}

func configuresKueue(step scenario.Step) bool {
	_, configures := step.Args.(*fault.ConfigureKueue)
	return configures
}

// settings is the same for trials that configure Kueue alike, and empty for those that leave it as it is.
func (t Trial) settings() (text string) {
	for _, step := range t.Spec.Given {
		if configuresKueue(step) {
			text += step.Values
		}
	}
	return text
}

// needsLab tells whether the trial would disturb others.
func (t Trial) needsLab() bool {
	own := slices.Concat(slices.DeleteFunc(slices.Clone(t.Spec.Given), configuresKueue), t.Spec.When)
	return scenario.Arm{Lab: t.Spec.Lab, When: own}.Exclusive()
}

func (t *Trials) runRound(ctx context.Context, round []Trial) ([]TrialResult, error) {
	if err := t.prepareLab(ctx, round); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(t.options.Out, ".round-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	r := &runner{Options: t.options}
	r.Out = dir
	r.history, err = history.Create(filepath.Join(dir, historyFile))
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.host = &thisHost{pacer: pacer{Meter: t.meter}, guard: startGuard(ctx, stop, dir, r.history)}

	var jobs []*job
	for _, trial := range round {
		r.Arms = trial.Arms
		for _, j := range r.plan(Entry{Document: trial.Document}) {
			// Only a scenario with a symptom says which findings it allows.
			if trial.Spec.Symptom.None() {
				j.without = detect.IDs()
			}
			j.doubtful = trial.Doubtful
			jobs = append(jobs, j)
		}
	}
	err = t.runJobs(ctx, r, afterTheirPeers(jobs), round[0].needsLab() || len(jobs) > t.room)
	if err := errors.Join(err, r.history.Close(), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return readResults(filepath.Join(dir, historyFile))
}

// prepareLab replaces a lab that a trial has used up, and undoes the last round's settings unless this one has its own.
func (t *Trials) prepareLab(ctx context.Context, round []Trial) (err error) {
	if t.lab.UsedUp() {
		if err := t.Close(ctx); err != nil {
			return err
		}
		t.lab, err = kind.Open(ctx, t.spec, t.options.Log)
		if err != nil {
			t.lab = nil
			return err
		}
	}
	var images []versions.ImageRelease
	for _, trial := range round {
		for _, arm := range trial.Document.Arms {
			images = append(images, arm.Images()...)
		}
	}
	if err := t.lab.MakeWorkloadImages(ctx, images); err != nil {
		return err
	}
	last := t.settings
	t.settings = round[0].settings()
	// Kueue is about to start again, and what the last round has left could crash it.
	if t.settings != last || round[0].needsLab() {
		t.cleaning.Wait()
		if err := t.lab.RemoveLeftovers(ctx, 0); err != nil {
			return err
		}
	}
	if t.settings != "" {
		return nil
	}
	return t.lab.ResetControllers(ctx)
}

func (t *Trials) runJobs(ctx context.Context, r *runner, jobs []*job, inTurn bool) error {
	together := &meeting{expected: len(jobs)}
	var running sync.WaitGroup
	for _, j := range jobs {
		member := &doubter{meeting: together}
		reserve := t.lab.Reserve
		if !inTurn {
			reserve = t.lab.ReserveTogether
			j.share = together.share
		}
		if !inTurn && j.doubtful {
			j.allStill = member.allStill
		}
		sandbox, err := reserve(ctx, j.arm())
		if r.trouble(ctx, j, err) {
			member.leave()
			continue
		}
		j.progress.start()
		running.Go(func() {
			r.trouble(ctx, j, r.conductIn(ctx, j, sandbox))
			member.leave()
			ending := lab.Clean
			if ctx.Err() != nil {
				ending = lab.Abandon
			}
			// A clean-up that fails uses the lab up, and so is not lost.
			t.cleaning.Go(func() { _ = sandbox.Release(ctx, "", ending) })
		})
	}
	running.Wait()
	if inTurn {
		t.cleaning.Wait() // it restores the control plane
		return nil
	}
	lasting := context.WithoutCancel(ctx)
	ctx, cancel := lab.CleanUpContext(ctx)
	defer cancel()
	if err := t.lab.RescueControllers(ctx); err != nil {
		return err
	}
	// What it cannot remove now, it tries again after the next round.
	t.cleaning.Go(func() { _ = t.lab.RemoveLeftovers(lasting, timescale.Of(leftoverTime)) })
	return nil
}

func readResults(path string) (results []TrialResult, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := history.Read(file)
	for _, judged := range verdict.Judge(entries).Scenarios {
		own := slices.DeleteFunc(slices.Clone(entries), func(e history.Entry) bool { return e.Scenario != judged.Folder })
		results = append(results, TrialResult{judged, own})
	}
	return results, err
}
