package kind

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// A pool lends workers to arms, first come first served.
type pool struct {
	nodes []*lab.Container
	turns *semaphore.Weighted
	// seats has one for each arm, since an arm may need no worker. One that has the whole lab takes them all.
	seats *semaphore.Weighted

	mu   sync.Mutex
	free []*lab.Container
	// holds has the workload images of the arms that each worker has served.
	holds map[*lab.Container][]versions.ImageRelease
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
	p.holds = map[*lab.Container][]versions.ImageRelease{}
	for _, name := range l.WorkerNames() {
		p.nodes = append(p.nodes, lab.NewContainer(name, name))
	}
	p.free = slices.Clone(p.nodes)
	return p
}

func (p *pool) take(ctx context.Context, count int, exclusive bool, images ...versions.ImageRelease) (loan, error) {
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
	taken.nodes = p.choose(count, images)
	if reason := p.usedUp(); reason != nil {
		p.giveBack(taken)
		return loan{}, fmt.Errorf("%w: %w", lab.ErrUsedUp, reason)
	}
	return taken, nil
}

// choose takes the free workers that lack the fewest of the arm's images, since a large one is slow to load.
// Among those, it leaves the workers with other images for the arms that need them.
func (p *pool) choose(count int, images []versions.ImageRelease) []*lab.Container {
	p.mu.Lock()
	defer p.mu.Unlock()
	lacking := func(node *lab.Container) []versions.ImageRelease {
		return slices.DeleteFunc(slices.Clone(images), func(image versions.ImageRelease) bool { return slices.Contains(p.holds[node], image) })
	}
	slices.SortStableFunc(p.free, func(a, b *lab.Container) int {
		return cmp.Or(cmp.Compare(len(lacking(a)), len(lacking(b))), cmp.Compare(len(p.holds[a]), len(p.holds[b])))
	})
	chosen := slices.Clone(p.free[:count])
	p.free = p.free[count:]
	for _, node := range chosen {
		p.holds[node] = append(p.holds[node], lacking(node)...)
	}
	return chosen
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
