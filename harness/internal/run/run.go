// Package run takes scenarios through labs, arm by arm, and fills a run folder.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/report/page"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/run/hostload"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/progress"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// Options say what to run, and how.
type Options struct {
	Entries []Entry
	// Shard, such as 1/3, says that the entries are a share of a larger run.
	Shard string
	// Shuffle, unless 0, is the seed of a random order for the arms.
	Shuffle uint64
	// Arms, if set, names the only arms to run.
	Arms []string
	// Without names detectors and remedies to switch off.
	Without []string
	// Out is the run folder, from UseFolder.
	Out string
	// claim keeps other runs out of it.
	claim  *os.File
	Images images.Source
	// Workers is the size of a new lab; 0 chooses by the host.
	Workers int
	Keep    bool
	// Program is wedge itself, which Slurm and HTCondor labs run on their nodes.
	Program string
	// Trial is for a run that is expected to go wrong, and needs no report and no logs of the lab.
	Trial bool
	Log   *progress.Log
}

type runner struct {
	Options
	history *history.Log
	load    *pacer
	guard   *guard
	// kindLabUp is called when a kind lab has started, or failed to.
	kindLabUp func()

	mu sync.Mutex
	// advice tells how to reach the labs that were kept.
	advice string
}

// Run always gives a result, and writes it to the run folder. An error means that the folder is not whole.
func Run(ctx context.Context, options Options) (result reports.Result, advice string, err error) {
	defer options.claim.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &runner{Options: options, load: &pacer{Meter: hostload.Start(ctx)}}
	if r.history, err = history.CreateShard(filepath.Join(r.Out, historyFile), r.Shard); err != nil {
		return verdict.Judge(nil), "", err
	}
	freeRoom := keepRoom(r.Out)
	r.guard = startGuard(ctx, stop, r.Out, r.history)
	var order []labKey
	byLab := map[labKey][]job{}
	for _, entry := range r.Entries {
		for _, j := range r.plan(entry) {
			key := keyOf(j.arm().Lab)
			if byLab[key] == nil {
				order = append(order, key)
			}
			byLab[key] = append(byLab[key], j)
		}
	}
	r.runLabs(ctx, order, byLab)
	freeRoom()
	entries, unread := r.history.Entries()
	result = verdict.Judge(entries)
	err = errors.Join(unread, r.history.Close())
	if err != nil && result.Verdict == reports.Pass {
		result.Verdict = reports.Inconclusive
	}
	clean, unclean := runfolder.Clean(r.Out, result)
	if unclean != nil {
		return result, r.advice, errors.Join(err, unclean)
	}
	err = errors.Join(err, clean.Result.Save(r.Out))
	if err == nil && !r.Trial {
		err = page.WriteClean(clean)
	}
	return clean.Result, r.advice, err
}

// runLabs takes the kind labs one after another. Slurm and HTCondor, which mostly wait, run beside them once the first is up.
func (r *runner) runLabs(ctx context.Context, order []labKey, byLab map[labKey][]job) {
	runLab := func(run func(context.Context, []job) error, jobs []job) {
		if r.Shuffle != 0 {
			mathrand.New(mathrand.NewPCG(r.Shuffle, 0)).Shuffle(len(jobs), reflect.Swapper(jobs))
		}
		if err := run(ctx, jobs); err != nil {
			for _, name := range scenariosOf(jobs) {
				r.history.For(name, "")(history.Entry{Trouble: err.Error()})
			}
		}
	}
	var batch sync.WaitGroup
	r.kindLabUp = sync.OnceFunc(func() {
		if jobs := byLab[labKey{}]; jobs != nil {
			batch.Go(func() { runLab(r.runInBatchLabs, jobs) })
		}
	})
	for _, key := range order {
		if key != (labKey{}) {
			runLab(r.runInKindLab, byLab[key])
		}
	}
	r.kindLabUp()
	batch.Wait()
}

func (r *runner) advise(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.advice += text
}

// A labKey is the same for arms that can share a cluster, and zero for Slurm and HTCondor.
type labKey struct {
	versions  versions.Set
	additions string
}

func keyOf(l scenario.Lab) labKey {
	if l.Kind == nil {
		return labKey{}
	}
	return labKey{l.Kind.Versions, KindSpec(l.Kind).Additions.Digest()}
}

func scenariosOf(jobs []job) (names []string) {
	for _, j := range jobs {
		if !slices.Contains(names, j.scenario()) {
			names = append(names, j.scenario())
		}
	}
	return names
}

func (r *runner) plan(doc Entry) (jobs []job) {
	planned := &history.Planned{Name: string(doc.Metadata.Name), Matrix: doc.Matrix, Repeat: doc.Repeat, Unaffected: doc.Spec.Unaffected(),
		Summary: doc.Spec.Summary, File: doc.File, Params: doc.Params(), Versions: map[string]string{},
		Thresholds: map[string]string{}, StandIns: doc.StandIns(), Without: r.Without}
	if timescale.Factor() > 1 {
		planned.TimeScale = timescale.Factor()
	}
	if kind := doc.Spec.Lab.Kind; kind != nil {
		planned.Thresholds = doc.Arms[0].Thresholds.ByName()
		planned.Versions = kind.Versions.Values()
	}
	for i, arm := range doc.Arms {
		if len(r.Arms) == 0 || slices.Contains(r.Arms, arm.Name) {
			jobs = append(jobs, job{doc: doc, index: i})
			planned.Arms = append(planned.Arms, history.PlannedArm{Name: arm.Name, Kind: string(arm.Kind), Summary: arm.Summary})
		}
	}
	if len(jobs) > 0 {
		record := r.history.For(doc.Folder(), "")
		record(history.Entry{Planned: planned})
		if err := doc.Export(filepath.Join(r.Out, doc.Folder(), ScenarioFolder)); err != nil {
			record(history.Entry{Trouble: "saving the scenario: " + err.Error()})
		}
	}
	return jobs
}

func (r *runner) labFailure(ctx context.Context, err error) error {
	r.guard.check(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the lab did not come up (`wedge doctor` checks the host): %w", errors.Join(err, saveReason(filepath.Join(r.Out, labLogs), err)))
}

// schedule starts the long arms first, and ends with those that need the whole lab.
// With Keep, the last fault arm runs after all others, and is left as it is.
func (r *runner) schedule(jobs []job) []job {
	jobs = slices.Clone(jobs)
	if r.Keep {
		kept := len(jobs) - 1
		for i, j := range jobs {
			if j.arm().Name == string(scenario.FaultArm) {
				kept = i
			}
		}
		jobs[kept].leave = true
	}
	turn := func(j job) int {
		switch {
		case j.leave:
			return 3
		case j.arm().Exclusive():
			return 2
		case j.arm().Kind == scenario.RemedyArm && r.Shuffle == 0:
			return 0
		}
		return 1
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return turn(a) - turn(b) })
	return jobs
}

// trouble records what kept an arm from being judged, and tells whether anything did.
func (r *runner) trouble(ctx context.Context, j job, err error) bool {
	if err != nil {
		r.guard.check(ctx)
		r.history.For(j.scenario(), j.arm().Name)(history.Entry{Trouble: cmp.Or(context.Cause(ctx), err).Error()})
	}
	return err != nil
}

func (r *runner) verdictOf(j job) string {
	entries, _ := r.history.EntriesOf(j.scenario(), j.arm().Name) // none is inconclusive, and Run gives the reason
	return string(verdict.Arm(history.PlannedArm{}, entries).Verdict)
}
