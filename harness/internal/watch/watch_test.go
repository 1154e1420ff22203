package watch

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// watching runs on a fake clock. Each character of timeline is a second: a pod
// (x), none (.), a silent collector (?), or an outage that a step has caused (!). The last goes on for ever.
func watching(t *testing.T, timeline string, test func(*testing.T, *Watcher, *condition.Expr)) {
	env, err := condition.NewEnv(nil, "")
	env, stateErr := env.WithState(nil)
	hasPod, compileErr := env.CompileTest("size(pods) > 0")
	if err := errors.Join(err, stateErr, compileErr); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		w := Start(t.Context(), Config{Thresholds: detect.DefaultThresholds(), Record: func(history.Entry) {}, Read: func() (lab.Reading, error) {
			switch timeline[min(int(time.Since(start).Seconds()), len(timeline)-1)] {
			case 'x':
				return lab.Reading{Evidence: &evidence.Set{Pods: []*corev1.Pod{{}}}, AsOf: time.Now()}, nil
			case '!':
				return lab.Reading{}, lab.ErrOutage
			case '?':
				return lab.Reading{}, collect.ErrSilent
			}
			return lab.Reading{Evidence: &evidence.Set{}, AsOf: time.Now()}, nil
		}})
		defer w.Stop()
		test(t, w, hasPod)
	})
}

func TestASymptomMustHoldWithoutABreak(t *testing.T) {
	for timeline, want := range map[string]bool{"..xx.xx.xx.": false, "..xxxx.": true, ".": false, ".x????.": false, ".x?????x.": false} {
		watching(t, timeline, func(t *testing.T, w *Watcher, hasPod *condition.Expr) {
			w.Track(Symptom{Shows: Holds(hasPod), Explain: func(*Observation) string { return "" }, For: 3 * time.Second})
			_, seen, err := w.Until(t.Context(), time.Minute, 0, func(o *Observation) (bool, error) { return o.Symptom != nil, nil })
			if seen != want || err != nil {
				t.Errorf("%s: got %t, %v", timeline, seen, err)
			}
		})
	}
}

func TestUntil(t *testing.T) {
	for timeline, want := range map[string]bool{"....x": true, "......x": false, "....xx.x": false} {
		watching(t, timeline, func(t *testing.T, w *Watcher, hasPod *condition.Expr) {
			if _, met, err := w.Until(t.Context(), 5*time.Second, 3*time.Second, Holds(hasPod)); met != want || err != nil {
				t.Errorf("%s: got %t, %v", timeline, met, err)
			}
		})
	}
}

func TestASilentCollectorIsAnErrorNotAnAnswer(t *testing.T) {
	watching(t, "x?", func(t *testing.T, w *Watcher, hasPod *condition.Expr) {
		if _, met, err := w.Until(t.Context(), 0, 5*time.Second, Holds(hasPod)); met || err == nil || !strings.Contains(err.Error(), "a collector broke") {
			t.Errorf("got %t, %v", met, err)
		}
	})
}

func TestAPlannedOutageIsNoErrorAndNoObservedTime(t *testing.T) {
	watching(t, ".."+strings.Repeat("!", 100)+"x", func(t *testing.T, w *Watcher, hasPod *condition.Expr) {
		last, met, err := w.Until(t.Context(), time.Hour, 0, Holds(hasPod))
		if !met || err != nil {
			t.Fatalf("got %t, %v", met, err)
		}
		if last.Observed > 2*time.Second {
			t.Errorf("%s count as observed", last.Observed)
		}
	})
}

func TestAKindThatTheClusterLacksMattersOnlyOnceItIsRead(t *testing.T) {
	misspelt := evidence.Kind{Kind: "ClusterQeue"}
	env, err := condition.NewEnv(nil, "")
	env, stateErr := env.WithState(nil)
	noQueue, compileErr := env.CompileTest(`size(objects("ClusterQeue")) == 0`)
	if err := errors.Join(err, stateErr, compileErr); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		w := Start(t.Context(), Config{Record: func(history.Entry) {}, Read: func() (lab.Reading, error) {
			return lab.Reading{Evidence: &evidence.Set{}, Objects: evidence.Objects{misspelt: nil}, NeverServed: []evidence.Kind{misspelt}, AsOf: time.Now()}, nil
		}})
		defer w.Stop()
		_, err := w.Next(t.Context())
		if err := errors.Join(err, w.CheckKindsExist()); err != nil {
			t.Fatal(err)
		}
		if _, met, err := w.Until(t.Context(), 0, 0, Holds(noQueue)); !met || err != nil {
			t.Fatalf("got %t, %v", met, err)
		}
		if err := w.CheckKindsExist(); err == nil || !strings.Contains(err.Error(), `the nearest is "ClusterQueue"`) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnObservationWithAnOlderAnswerInItShowsNothingSinceAMoment(t *testing.T) {
	moment := time.Now()
	always := Test(func(*Observation) (bool, error) { return true, nil })
	for age, want := range map[time.Duration]bool{time.Millisecond: false, 0: true} {
		holds, err := always.Since(moment)(&Observation{Time: moment.Add(time.Second), AsOf: moment.Add(-age)})
		if holds != want || err != nil {
			t.Errorf("with an answer from %s before the moment: %t, %v", age, holds, err)
		}
	}
}
