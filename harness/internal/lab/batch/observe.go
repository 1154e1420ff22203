package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/timescale"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

const (
	pollEvery = time.Second
	// `wedge diagnose` and the commands that it runs cost several times what the other sources do.
	diagnoseEvery = 2 * time.Second
	staleAfter    = 10 * time.Second
	// Between a log's name and its text, in the one command that reads them all.
	logMark = "\n==> wedge log "
)

// A reading is one source's latest answer. Each source fills only its own fields.
type reading struct {
	slurm      *evidence.Slurm
	condorJobs []evidence.CondorJob
	facts      map[string]nodefacts.Facts
	logs       []evidence.DaemonLog
	findings   []reports.Finding

	at  time.Time
	err error
}

// An Observer reads symptoms from the scheduler and the kernel, and apart
// from those takes findings from `wedge diagnose`, run on each worker.
type Observer struct {
	record  history.Recorder
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu       sync.Mutex
	readings map[string]reading
}

// Observe starts to read.
func (s *Sandbox) Observe(ctx context.Context, _ string, _ []evidence.Kind, record history.Recorder) (lab.Observer, error) {
	o := &Observer{record: record, readings: map[string]reading{}}
	ctx, o.stop = context.WithCancel(ctx)
	o.ask(ctx, "the scheduler", s.hosts[0], pollEvery, s.scheduler.readQueue)
	for _, host := range s.hosts {
		o.ask(ctx, "the logs of "+host.Name(), host, pollEvery, s.logReader(host))
	}
	diagnoseOn := func(host *lab.Container) {
		o.ask(ctx, "wedge diagnose on "+host.Name(), host, diagnoseEvery, func(run runner, r *reading) error { return s.diagnose(ctx, run, host, r) })
	}
	if s.Spec.Scheduler == "condor" {
		diagnoseOn(s.hosts[0]) // only the schedd knows of held jobs
	}
	for _, host := range s.hosts[1:] {
		diagnoseOn(host)
		if source := "the agent on " + host.Name(); s.Spec.Scheduler == "slurm" {
			o.ask(ctx, source, host, pollEvery, func(runner, *reading) error {
				return collect.FollowFacts(ctx, host, func(f nodefacts.Facts) { o.set(source, reading{facts: map[string]nodefacts.Facts{host.Name(): f}}) })
			})
		}
	}
	return o, nil
}

// Stop ends the reading.
func (o *Observer) Stop() {
	o.stop()
	o.workers.Wait()
}

// ask keeps reading a source. Each has a shell of its own, so that one that blocks holds up no other.
func (o *Observer) ask(ctx context.Context, source string, host *lab.Container, every time.Duration, read func(runner, *reading) error) {
	o.set(source, reading{err: errors.New("not asked yet")})
	o.workers.Go(func() {
		sh := &shell{launch: host.Exec("sh")}
		defer sh.close()
		for tick := time.Tick(timescale.Of(every)); ctx.Err() == nil; {
			var r reading
			r.err = read(func(args ...string) (string, error) { return sh.run(ctx, args...) }, &r)
			o.set(source, r)
			select {
			case <-ctx.Done():
			case <-tick:
			}
		}
	})
}

func (o *Observer) set(source string, r reading) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.readings[source]
	r.at = time.Now()
	o.readings[source] = r
	if r.err != nil {
		return
	}
	for node, facts := range r.facts {
		if !reflect.DeepEqual(r.facts, before.facts) {
			o.record(history.Entry{Facts: &history.Facts{Node: node, Facts: facts}})
		}
	}
	if queue := (evidence.Set{Slurm: r.slurm, CondorJobs: r.condorJobs}); !reflect.DeepEqual(queue, evidence.Set{Slurm: before.slurm, CondorJobs: before.condorJobs}) {
		content, _ := json.Marshal(queue) // plain data
		o.record(history.Entry{Object: &history.Object{Kind: "Scheduler", Name: controller, Content: content}})
	}
}

// Read returns the evidence for conditions, and none with a gap in it.
func (o *Observer) Read() (lab.Reading, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	set := &evidence.Set{Facts: map[string]nodefacts.Facts{}}
	whole := lab.Reading{Evidence: set, AsOf: time.Now(), Diagnosed: true}
	for _, source := range slices.Sorted(maps.Keys(o.readings)) {
		r := o.readings[source]
		if r.err != nil || time.Since(r.at) > timescale.Of(staleAfter) {
			return lab.Reading{}, errors.Join(fmt.Errorf("%s %w", source, collect.ErrSilent), r.err)
		}
		if r.at.Before(whole.AsOf) {
			whole.AsOf = r.at
		}
		set.Slurm = cmp.Or(r.slurm, set.Slurm)
		maps.Copy(set.Facts, r.facts)
		set.CondorJobs = append(set.CondorJobs, r.condorJobs...)
		set.DaemonLogs = append(set.DaemonLogs, r.logs...)
		whole.Findings = append(whole.Findings, r.findings...)
	}
	return whole, nil
}

// logReader asks only once where each log is, since HTCondor takes far longer to say so than the log takes to read.
func (s *Sandbox) logReader(host *lab.Container) func(runner, *reading) error {
	paths := map[string]string{}
	return func(run runner, into *reading) error {
		for daemon, word := range s.scheduler.logs(host.Name()) {
			if paths[daemon] != "" {
				continue
			}
			path, err := run("sh", "-ec", "printf %s "+word)
			if err != nil {
				return err
			}
			paths[daemon] = path
		}
		return readLogs(run, host, paths, into)
	}
}

func readLogs(run runner, host *lab.Container, paths map[string]string, into *reading) error {
	script := "echo start"
	for _, daemon := range slices.Sorted(maps.Keys(paths)) {
		script += fmt.Sprintf("\necho '%s%s'; %s", logMark, daemon, command.Quote([]string{"tail", "-n", "2000", paths[daemon]}))
	}
	text, err := run("sh", "-ec", script)
	for _, part := range strings.Split(text, logMark)[1:] {
		lines := strings.Split(part, "\n")
		into.logs = append(into.logs, evidence.DaemonLog{Host: host.Name(), Daemon: lines[0], Lines: lines[1:]})
	}
	return err
}

// diagnose asks the controller about a Slurm node that cannot ask Slurm itself, as with a wrong munge key.
func (s *Sandbox) diagnose(ctx context.Context, run runner, host *lab.Container, into *reading) error {
	const couldNotRead = 3
	var diagnosis reports.Diagnosis
	args := s.onWorker(host, "diagnose")
	err := runWedge(run, &diagnosis, args...)
	status, _ := command.ExitCode(err)
	if status == couldNotRead && s.Spec.Scheduler == "slurm" {
		err = runWedge(runnerOn(ctx, s.hosts[0]), &diagnosis, args...)
	}
	into.findings = diagnosis.Findings
	return err
}

func (s *Sandbox) onWorker(host *lab.Container, subcommand string) []string {
	if s.Spec.Scheduler == "slurm" {
		return []string{subcommand, "--slurm", "--nodes", host.Name()}
	}
	return []string{subcommand, "--condor"}
}

// runWedge reads the JSON of a command for which status 1 is a result.
func runWedge[T any](run runner, result *T, args ...string) error {
	// Collecting garbage as it starts would be a third of so short a command's cost.
	output, err := run(slices.Concat([]string{"env", "GOGC=1000", nodeops.Wedge}, args, []string{"--output", "json"})...)
	if status, ended := command.ExitCode(err); !ended || status > 1 {
		return err
	}
	if unread := json.Unmarshal([]byte(output), result); unread != nil {
		return errors.Join(err, unread)
	}
	return nil
}
