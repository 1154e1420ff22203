//go:build linux

package gpu

import (
	"errors"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// NVML counts as hung once a reading has taken this long.
const patience = 3 * time.Second

var errNoAnswer = errors.New("NVML does not answer")

// A Guard keeps an NVML that fails or hangs from hiding a node's other facts.
type Guard struct {
	Ask func() ([]nodefacts.GPU, error)

	last []nodefacts.GPU
	// pending is set while a call of Ask has yet to return. No other is made meanwhile.
	pending  chan answer
	deadline time.Time
}

type answer struct {
	gpus []nodefacts.GPU
	err  error
}

// Read returns the GPUs as they last were, each with the error, if Ask fails or hangs. It fails only if Ask has never given any.
func (g *Guard) Read() ([]nodefacts.GPU, error) {
	// A real driver's first answer can be slow, and there is nothing yet to give in its place.
	if len(g.last) == 0 {
		var err error
		g.last, err = g.Ask()
		return g.last, err
	}
	got := g.await()
	if got.err == nil {
		g.last = got.gpus
		return got.gpus, nil
	}
	gpus := slices.Clone(g.last)
	for i := range gpus {
		gpus[i].Error = got.err.Error()
	}
	return gpus, nil
}

func (g *Guard) await() answer {
	if g.pending == nil {
		answers := make(chan answer, 1)
		g.pending = answers
		g.deadline = time.Now().Add(timescale.Of(patience))
		go func() {
			gpus, err := g.Ask()
			answers <- answer{gpus, err}
		}()
	}
	// An answer that has come wins over a deadline that has passed.
	select {
	case got := <-g.pending:
		g.pending = nil
		return got
	case <-time.After(max(time.Millisecond, time.Until(g.deadline))):
		return answer{err: errNoAnswer}
	}
}
