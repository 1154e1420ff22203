package run

import (
	"slices"
	"sync"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// An armProgress is what an arm has found so far, for its peers to read.
type armProgress struct {
	mu    sync.Mutex
	state armState
}

type armState struct {
	started, ended bool
	appeared       *history.Appeared
	// acting is set once the remedy's own actions have ended.
	acting  *history.Span
	outcome *history.Outcome
}

// underWay tells whether more may come. An arm that has not started may be waiting for the reader's own nodes.
func (s armState) underWay() bool { return s.started && !s.ended }

func (s armState) cleared() bool {
	return s.outcome != nil && s.outcome.Observed == string(scenario.Cleared)
}

func (p *armProgress) update(change func(*armState)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.state)
}

func (p *armProgress) start() { p.update(func(s *armState) { s.started = true }) }

func (p *armProgress) read() armState {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

// everyPeer tells whether each one's present state passes the test.
func (j *job) everyPeer(test func(armState) bool) bool {
	return !slices.ContainsFunc(j.peers, func(peer *job) bool { return !test(peer.progress.read()) })
}

// needless tells whether this is an untreated arm whose remedies have all failed to recover anyway.
func (j *job) needless() bool {
	return j.untreated && j.everyPeer(func(s armState) bool { return (s.ended || s.outcome != nil) && !s.cleared() })
}
