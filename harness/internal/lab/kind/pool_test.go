package kind

import (
	"testing"
	"testing/synctest"

	"github.com/wedge/wedge/harness/internal/lab"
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
