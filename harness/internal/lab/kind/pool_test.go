package kind

import (
	"testing"
	"testing/synctest"

	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

func TestAnArmWithTheWholeLabWaitsUntilTheOthersObjectsHaveGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(&Lab{Record: &lab.Record{Workers: 1}})
		take := func(exclusive bool) loan {
			taken, err := p.take(t.Context(), 1, exclusive)
			if err != nil {
				t.Error(err)
			}
			return taken
		}
		cleaningUp := take(false)
		p.giveNodesBack(&cleaningUp)
		p.giveBack(take(false))

		whole := make(chan loan, 1)
		go func() { whole <- take(true) }()
		synctest.Wait()
		if len(whole) > 0 {
			t.Fatal("it got the lab while another arm was cleaning up")
		}
		p.giveBack(cleaningUp)
		if got := <-whole; len(got.nodes) != 1 {
			t.Errorf("it got %d workers; want 1", len(got.nodes))
		}
	})
}

func TestAnArmGetsTheWorkerThatHasItsImage(t *testing.T) {
	p := newPool(&Lab{Record: &lab.Record{Workers: 2}})
	workerFor := func(images ...versions.ImageRelease) *lab.Container {
		taken, err := p.take(t.Context(), 1, false, images...)
		if err != nil {
			t.Fatal(err)
		}
		p.giveBack(taken)
		return taken.nodes[0]
	}
	pytorch := versions.ImageRelease{Name: "pytorch", Release: "v2.6.0"}
	loaded := workerFor(pytorch)
	if again := workerFor(pytorch); again != loaded {
		t.Errorf("the second arm got %s, though %s has its image", again.Name(), loaded.Name())
	}
	for range 2 {
		if workerFor() == loaded {
			t.Errorf("an arm with no image took %s, though another worker was free", loaded.Name())
		}
	}
}
