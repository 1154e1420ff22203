package kind

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/wedge/wedge/harness/internal/lab"
)

// A pool lends workers to arms, first come first served.
type pool struct {
	nodes []*lab.Container
	turns *semaphore.Weighted
	// seats has one for each arm, since an arm may need no worker. One that has the whole lab takes them all.
	seats *semaphore.Weighted

	mu   sync.Mutex
	free []*lab.Container
	// dirty is why an arm could not be undone. No arm may run after that.
	dirty error
}

const allSeats = 64

// A loan is what an arm has taken from the pool.
type loan struct {
	nodes []*lab.Container
	seats int64
}

func newPool(l *Lab) *pool {
	p := &pool{turns: semaphore.NewWeighted(int64(l.Workers)), seats: semaphore.NewWeighted(allSeats)}
	for _, name := range l.WorkerNames() {
		p.nodes = append(p.nodes, lab.NewContainer(name, name))
	}
	p.free = slices.Clone(p.nodes)
	return p
}

func (p *pool) take(ctx context.Context, count int, exclusive bool) (loan, error) {
	if count > len(p.nodes) {
		return loan{}, fmt.Errorf("the arm needs %d workers, and the lab has %d", count, len(p.nodes))
	}
	taken := loan{seats: 1}
	if exclusive {
		taken.seats = allSeats
	}
	if err := p.seats.Acquire(ctx, taken.seats); err != nil {
		return loan{}, context.Cause(ctx)
	}
	if err := p.turns.Acquire(ctx, int64(count)); err != nil {
		p.seats.Release(taken.seats)
		return loan{}, context.Cause(ctx)
	}
	p.mu.Lock()
	taken.nodes = slices.Clone(p.free[:count])
	p.free = p.free[count:]
	p.mu.Unlock()
	if reason := p.usedUp(); reason != nil {
		p.giveBack(taken)
		return loan{}, fmt.Errorf("%w: %w", lab.ErrUsedUp, reason)
	}
	return taken, nil
}

func (p *pool) giveBack(taken loan) {
	p.giveNodesBack(&taken)
	p.seats.Release(taken.seats)
}

// giveNodesBack lets another arm have the workers. The loan keeps its seat, and so keeps out an arm that needs the whole lab.
func (p *pool) giveNodesBack(taken *loan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, taken.nodes...)
	p.turns.Release(int64(len(taken.nodes)))
	taken.nodes = nil
}

// retire keeps all later arms out, unless reason is nil.
func (p *pool) retire(reason error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dirty = cmp.Or(p.dirty, reason)
}

func (p *pool) usedUp() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dirty
}
