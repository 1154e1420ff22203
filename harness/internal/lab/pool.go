package lab

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A pool lends workers to arms, first come first served.
type pool struct {
	nodes []*Node
	turns *semaphore.Weighted

	mu   sync.Mutex
	free []*Node
	// dirty is why some node could not be cleaned. No arm may run after that.
	dirty error
}

func newPool(l *Lab) *pool {
	p := &pool{turns: semaphore.NewWeighted(int64(l.Workers))}
	for _, name := range l.workerNames() {
		p.nodes = append(p.nodes, &Node{Name: name, Container: name})
	}
	p.free = slices.Clone(p.nodes)
	return p
}

func (p *pool) take(ctx context.Context, count int) ([]*Node, error) {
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
		return nil, fmt.Errorf("an earlier arm could not be cleaned up: %w", p.dirty)
	}
	taken := slices.Clone(p.free[:count])
	p.free = p.free[count:]
	return taken, nil
}

func (p *pool) giveBack(nodes []*Node, dirty error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, nodes...)
	if p.dirty == nil {
		p.dirty = dirty
	}
	p.turns.Release(int64(len(nodes)))
}

func (p *pool) broken() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dirty
}
