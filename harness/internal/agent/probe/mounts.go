//go:build linux

package probe

import (
	"os"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/proc"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const askEvery = 2 * time.Second

// The kernel reuses device numbers, so the first mount's path is part of a file system's identity.
type fileSystem struct {
	device int
	path   string
}

// An inquiry has at most one statfs under way on its file system.
type inquiry struct {
	state   nodefacts.MountState
	asked   time.Time
	pending <-chan nodefacts.MountState
}

func (q *inquiry) advance(path string, now time.Time) {
	select {
	case q.state = <-q.pending:
		q.pending = nil
	default:
	}
	switch {
	case q.pending != nil && now.Sub(q.asked) > timescale.Of(answerTime):
		q.state = nodefacts.Hung
	case q.pending == nil && now.Sub(q.asked) > timescale.Of(q.interval()):
		q.asked = now
		q.pending = ask(path)
	}
}

// A dead connection never comes back, though a new one can take its place.
func (q *inquiry) interval() time.Duration {
	if q.state == nodefacts.Dead {
		return 5 * askEvery
	}
	return askEvery
}

type mountWatcher struct{ inquiries map[fileSystem]*inquiry }

// read returns each mount with the latest answer from its file system.
func (w *mountWatcher) read(now time.Time) ([]nodefacts.Mount, error) {
	mounts, err := proc.Mounts(os.Getpid())
	current := map[fileSystem]*inquiry{}
	states := map[int]nodefacts.MountState{}
	var facts []nodefacts.Mount
	for _, m := range mounts {
		if _, asked := states[m.Device]; !asked {
			key := fileSystem{m.Device, m.Path}
			q := w.inquiries[key]
			if q == nil {
				q = &inquiry{state: nodefacts.Unknown}
			}
			q.advance(m.Path, now)
			current[key] = q
			states[m.Device] = q.state
		}
		m.State = states[m.Device]
		facts = append(facts, m.Mount)
	}
	w.inquiries = current
	return facts, err
}
