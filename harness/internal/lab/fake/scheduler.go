package fake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
)

// A scheduler is the fake lab's whole world, and its own observer.
type scheduler struct {
	mu          sync.Mutex
	drained     bool
	jobs        []evidence.SlurmJob
	silentUntil time.Time
	holds       []*hold
	timers      []*time.Timer
}

type hold struct {
	lapsed func(error)
	err    error
}

func (s *scheduler) outOfService() bool { return s.drained || len(s.holds) > 0 }

// run carries out one command, and returns its status.
func (s *scheduler) run(ctx context.Context, words []string) (status int, err error) {
	var length time.Duration
	if len(words) > 1 {
		length, err = time.ParseDuration(words[1])
		if err != nil {
			return 0, err
		}
	}
	if words[0] == "sleep" {
		select {
		case <-time.After(length):
		case <-ctx.Done():
		}
		return 0, context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.schedule()
	switch words[0] {
	case "true":
	case "false":
		return 1, nil
	case "drain", "resume":
		s.drained = words[0] == "drain"
	case "submit", "try":
		job := evidence.SlurmJob{ID: len(s.jobs) + 1, Name: words[0], State: "PENDING"}
		if words[0] == "try" && s.outOfService() {
			job.State = "FAILED"
		}
		s.jobs = append(s.jobs, job)
	case "silence":
		s.silentUntil = time.Now().Add(length)
	case "kill-agent":
		for _, h := range s.holds {
			h.err = errors.New("the agent that held it died")
			go h.lapsed(h.err)
		}
		s.holds = nil
	case "in":
		// Just off the watcher's own ticks, so that which comes first is never left to chance.
		s.timers = append(s.timers, time.AfterFunc(length+time.Millisecond, func() { _, _ = s.run(context.Background(), words[2:]) }))
	default:
		return 0, fmt.Errorf("the fake lab has no command %q", words[0])
	}
	return 0, nil
}

func (s *scheduler) schedule() {
	for i, job := range s.jobs {
		if job.State == "PENDING" && !s.outOfService() {
			s.jobs[i].State = "COMPLETED"
		}
	}
}

func (s *scheduler) hold(lapsed func(error)) (release func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := &hold{lapsed: lapsed}
	s.holds = append(s.holds, h)
	return func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.holds = slices.DeleteFunc(s.holds, func(other *hold) bool { return other == h })
		s.schedule()
		return h.err
	}
}

func (s *scheduler) Read() (lab.Reading, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.silentUntil) {
		return lab.Reading{}, fmt.Errorf("the scheduler %w", collect.ErrSilent)
	}
	node := evidence.SlurmNode{Name: worker, State: []string{"IDLE"}}
	if s.outOfService() {
		node.State = append(node.State, "DRAIN")
	}
	set := &evidence.Set{Slurm: &evidence.Slurm{Nodes: []evidence.SlurmNode{node}, Jobs: slices.Clone(s.jobs)}}
	return lab.Reading{Evidence: set, AsOf: time.Now(), Diagnosed: true}, nil
}

func (s *scheduler) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, timer := range s.timers {
		timer.Stop()
	}
}
