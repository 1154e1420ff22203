package run

import (
	"context"
	"errors"
	"sync"
)

var errAbandoned = errors.New("the arm that was to take this step for all has ended")

// A meeting lets arms that run side by side take a step once for them all.
type meeting struct {
	mu sync.Mutex
	// expected counts the arms that have not ended.
	expected int
	current  *gathering
	// doubting counts the arms that have a breach, and wait for the others to be still.
	doubting int
}

// A gathering is the arms that wait for one step.
type gathering struct {
	arrived        int
	complete, done chan struct{}
	err            error
}

// share returns once every arm has called it or ended, and the first to call has taken its step.
func (m *meeting) share(ctx context.Context, step func() error) error {
	g, first := m.arrive()
	awaited := g.done
	if first {
		defer close(g.done)
		awaited = g.complete
	}
	select {
	case <-awaited:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if first {
		g.err = step()
	}
	return g.err
}

func (m *meeting) arrive() (g *gathering, first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current == nil {
		m.current = &gathering{complete: make(chan struct{}), done: make(chan struct{}), err: errAbandoned}
	}
	g = m.current
	g.arrived++
	m.closeIfComplete()
	return g, g.arrived == 1
}

// leave is called as an arm ends.
func (m *meeting) leave() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.expected--
	m.closeIfComplete()
}

func (m *meeting) closeIfComplete() {
	if m.current != nil && m.current.arrived >= m.expected {
		close(m.current.complete)
		m.current = nil
	}
}

// A doubter is an arm that does not trust a breach until every other arm is still.
// Its own objects also stop changing while a controller works through a backlog of the others'.
type doubter struct {
	meeting  *meeting
	doubting bool
}

// allStill notes whether this arm has a breach, and tells whether each arm has one or waits for a shared step.
func (d *doubter) allStill(breached bool) bool {
	m := d.meeting
	m.mu.Lock()
	defer m.mu.Unlock()
	if d.doubting {
		m.doubting--
	}
	d.doubting = breached
	if d.doubting {
		m.doubting++
	}
	still := m.doubting
	if m.current != nil {
		still += m.current.arrived
	}
	return breached && still >= m.expected
}

// leave is called as the arm ends.
func (d *doubter) leave() {
	d.allStill(false)
	d.meeting.leave()
}
