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

	mu   sync.Mutex
	free []*lab.Container
	// dirty is why an arm could not be undone. No arm may run after that.
	dirty error
}

func newPool(l *Lab) *pool {
	p := &pool{turns: semaphore.NewWeighted(int64(l.Workers))}
	for _, name := range l.WorkerNames() {
		p.nodes = append(p.nodes, lab.NewContainer(name, name))
	}
	p.free = slices.Clone(p.nodes)
	return p
}

func (p *pool) take(ctx context.Context, count int) ([]*lab.Container, error) {
	if count > len(p.nodes) {
		return nil, fmt.Errorf("the arm needs %d workers, and the lab has %d", count, len(p.nodes))
	}
	if err := p.turns.Acquire(ctx, int64(count)); err != nil {
		return nil, context.Cause(ctx)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dirty != nil {
		p.turns.Release(int64(count))
		return nil, fmt.Errorf("%w: %w", lab.ErrUsedUp, p.dirty)
	}
	taken := slices.Clone(p.free[:count])
	p.free = p.free[count:]
	return taken, nil
}

func (p *pool) giveBack(nodes []*lab.Container) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, nodes...)
	p.turns.Release(int64(len(nodes)))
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
