package run

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestArmsThatMeetTakeAStepOnceAndShareItsResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		m := &meeting{expected: 4}
		failure := errors.New("no controller")
		var taken atomic.Int32
		var arms sync.WaitGroup
		for i := range 3 {
			arms.Go(func() {
				time.Sleep(time.Duration(i) * time.Second)
				err := m.share(t.Context(), func() error {
					taken.Add(1)
					return failure
				})
				if !errors.Is(err, failure) || time.Since(start) != time.Minute {
					t.Errorf("got %v after %s", err, time.Since(start))
				}
			})
		}
		time.Sleep(time.Minute)
		m.leave() // the fourth ends without coming
		arms.Wait()
		if taken.Load() != 1 {
			t.Errorf("the step was taken %d times", taken.Load())
		}
	})
}

func TestABreachIsTrustedOnlyOnceEveryArmIsStill(t *testing.T) {
	m := &meeting{expected: 3}
	first := &doubter{meeting: m}
	second := &doubter{meeting: m}
	m.arrive() // the third waits for the restart
	// It asks at every look, and must count only once.
	for range 2 {
		if first.allStill(true) {
			t.Error("it was trusted while another arm was at work")
		}
	}
	if !second.allStill(true) || !first.allStill(true) {
		t.Error("it was not trusted with every arm still")
	}
	if second.allStill(false) || first.allStill(true) {
		t.Error("it was trusted after the controller had got round to another arm")
	}
	second.allStill(true)
	second.leave()
	if !first.allStill(true) || m.doubting != 1 {
		t.Errorf("an arm that had left still counted: %d doubt", m.doubting)
	}
}
