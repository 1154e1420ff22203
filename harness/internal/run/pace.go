package run

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wedge/wedge/harness/internal/run/hostload"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// A pacer starts the arms of all labs one at a time, as the host has room.
type pacer struct {
	*hostload.Meter
	underWay atomic.Int32

	turn      sync.Mutex
	lastStart time.Time
}

// fewestAtOnce arms run whatever the load, which may be other work that no waiting ends. A host that needs a time scale has room for one.
func fewestAtOnce() int32 {
	if timescale.Factor() > 1 {
		return 1
	}
	return 2
}

// admit waits for an arm's turn. Call done when the arm has ended.
// One that has a whole lab starts at once, unless the host has room for only one: that lab would stand idle meanwhile.
func (p *pacer) admit(ctx context.Context, exclusive bool) (done func()) {
	done = func() { p.underWay.Add(-1) }
	if exclusive && fewestAtOnce() > 1 {
		p.underWay.Add(1)
		return done
	}
	p.turn.Lock()
	defer p.turn.Unlock()
	p.AwaitRoom(ctx, p.lastStart, func() bool { return p.underWay.Load() < fewestAtOnce() })
	p.lastStart = time.Now()
	p.underWay.Add(1)
	return done
}
