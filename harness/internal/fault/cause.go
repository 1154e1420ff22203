package fault

import (
	"time"

	"github.com/wedge/wedge/harness/internal/verdict/history"
)

func (s *stepRun) noteCause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Cause && s.firstCause.IsZero() {
		s.firstCause = time.Now()
	}
}

// FirstCause is when the first step marked `cause` began, or zero.
func (r *Runner) FirstCause() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.firstCause
}

// noteEffect is called when the step has shown that something changed. A command that merely ends has not.
func (s *stepRun) noteEffect() {
	if s.cause {
		s.tookHold.Store(true)
	}
}

// CauseTookEffect tells whether a fault has been confirmed, or a step marked `cause` has changed an object or seen a condition hold.
func (r *Runner) CauseTookEffect() bool { return r.tookHold.Load() }

func (s *stepRun) noteIfMet(err error) error {
	if err == nil {
		s.noteEffect()
	}
	return err
}

// recordFault is for a fault that has been confirmed.
func (s *stepRun) recordFault(fault history.Fault) {
	s.tookHold.Store(true)
	s.Record(history.Entry{Fault: &fault})
}

// recordEnd is for a fault that ends by itself.
func (s *stepRun) recordEnd(target target) {
	record := s.faultOn(target)
	record.Ended = true
	s.Record(history.Entry{Fault: &record})
}
