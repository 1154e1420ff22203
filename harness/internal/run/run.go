// Package run takes scenarios through labs, arm by arm, and fills a run folder.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/report/page"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/run/hostload"
	"github.com/wedge/wedge/harness/internal/util/progress"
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
	// OnRequest adds the arms that otherwise run only if they are named.
	OnRequest bool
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
	// Verbose has each step, command and observation logged.
	Verbose bool
}

type runner struct {
	Options
	history *history.Log
	host    host

	mu sync.Mutex
	// advice tells how to reach the labs that were kept.
	advice string
}

// Run always gives a result, and writes it to the run folder. An error means that the folder is not whole.
func Run(ctx context.Context, options Options) (result reports.Result, advice string, err error) {
	defer options.claim.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &runner{Options: options}
	r.history, err = history.CreateShard(filepath.Join(r.Out, historyFile), r.Shard)
	if err != nil {
		return verdict.Judge(nil), "", err
	}
	freeRoom := keepRoom(r.Out)
	r.host = &thisHost{Options: options, pacer: pacer{Meter: hostload.Start(ctx)}, guard: startGuard(ctx, stop, r.Out, r.history)}
	r.runAll(ctx)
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

// runInLab runs jobs that can share a lab. It opens another if an arm uses one up.
func (r *runner) runInLab(ctx context.Context, jobs []*job, opened func()) {
	for len(jobs) > 0 {
		l, err := r.host.open(ctx, jobs)
		opened()
		if err != nil {
			r.labTrouble(jobs, r.labFailure(ctx, err))
			return
		}
		left, troubled := r.share(ctx, l, jobs)
		if troubled && ctx.Err() == nil && !r.Trial {
			l.SaveLogs(filepath.Join(r.Out, labLogs))
		}
		r.labTrouble(jobs, l.Close(ctx))
		if r.Keep {
			r.advise(l.HowToLook())
		}
		jobs = left
	}
}

// share runs arms side by side, as the lab and the host have room. It returns those for which
// the lab was used up, and tells whether any arm could not be judged.
func (r *runner) share(ctx context.Context, l lab.Lab, jobs []*job) (left []*job, troubled bool) {
	var running sync.WaitGroup
	var anyTrouble atomic.Bool
	for i, j := range jobs {
		if j.needless() {
			continue
		}
		sandbox, err := l.Reserve(ctx, j.arm())
		if errors.Is(err, lab.ErrUsedUp) && i > 0 {
			r.Log.Say(err.Error())
			left = jobs[i:]
			break
		}
		if r.trouble(ctx, j, err) {
			continue
		}
		done := r.host.admit(ctx, j.arm().Exclusive())
		j.progress.start()
		running.Go(func() {
			defer done()
			r.Log.Report(j.title(), func() string {
				anyTrouble.CompareAndSwap(false, r.trouble(ctx, j, r.runArm(ctx, j, sandbox)))
				return r.statusOf(j)
			})
		})
	}
	running.Wait()
	return left, anyTrouble.Load()
}

func (r *runner) advise(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.advice += text
}

func (r *runner) labFailure(ctx context.Context, err error) error {
	r.host.check(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the lab did not come up (`wedge doctor` checks the host): %w", errors.Join(err, saveReason(filepath.Join(r.Out, labLogs), err)))
}

// labTrouble records err, if there is one, for each of the jobs' scenarios.
func (r *runner) labTrouble(jobs []*job, err error) {
	told := map[string]bool{}
	for _, j := range jobs {
		if err != nil && !told[j.scenario()] {
			told[j.scenario()] = true
			r.history.For(j.scenario(), "")(history.Entry{Trouble: err.Error()})
		}
	}
}

// trouble records what kept an arm from being judged, and tells whether anything did.
func (r *runner) trouble(ctx context.Context, j *job, err error) bool {
	if err != nil {
		r.host.check(ctx)
		r.history.For(j.scenario(), j.name)(history.Entry{Trouble: cmp.Or(context.Cause(ctx), err).Error()})
	}
	return err != nil
}

func (r *runner) verdictSoFar(j *job) reports.Verdict {
	entries, _ := r.history.EntriesOf(j.scenario(), j.name) // none is inconclusive, and Run gives the reason
	return verdict.SoFar(entries)
}

// statusOf is for the progress line of an arm that has ended.
func (r *runner) statusOf(j *job) string {
	status := r.verdictSoFar(j)
	switch {
	case j.untreated && status != reports.Inconclusive:
		return "done"
	case j.comparison != nil && status == reports.Pass:
		return "recovered; " + j.comparison.name + " shows whether the remedy was needed"
	case j.leave:
		return string(status) + "; left as it is, in " + j.sandboxID
	}
	return string(status)
}
