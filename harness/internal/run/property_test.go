package run

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/wedge/wedge/reports"
)

// Whatever the times, only what has an effect gets credit. The cases are the same in every run.
func TestNothingGetsCreditWithoutAnEffect(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(seconds int) time.Duration { return time.Duration(random.IntN(seconds*10)) * time.Second / 10 }
	credited := 0
	for range 40 {
		onset, heals, acts := upTo(50), upTo(100), upTo(20)
		options := Options{Shuffle: random.Uint64()}
		host := fakeHost{room: 1 + random.IntN(4)}
		symptom := fmt.Sprintf(`
			symptom: {when: drained, for: %s, absentFor: %s}`, time.Second+upTo(5), time.Millisecond+upTo(20))

		bogusCause := trial{options: options, host: host, spec: symptom + fmt.Sprintf(`
			given: [$ "in %s drain"]
			when: [{cause: true, $ "sleep %s"}]`, onset+acts, acts)}
		if bogusCause.run(t).Verdict == reports.Pass {
			t.Errorf("a cause with no effect passes:%s", bogusCause.spec)
		}

		bogusFixes := trial{options: options, host: host, spec: symptom + fmt.Sprintf(`
			params: {fixed: false}
			when: [{cause: true, $ "in %s drain\nin %s resume"}]
			recovered: {until: jobRan, within: 120s}
			preventions: [{name: charm, params: {fixed: true}}]
			remedies:
			  - {name: placebo, risk: low, steps: [$ "sleep %s"], after: [$ "%s"], outcome: cleared}
			  - {name: cure, risk: low, steps: [$ "resume"], after: [$ "submit"], outcome: cleared}`,
			onset, onset+7*time.Second+heals, acts, []string{"submit", "try"}[random.IntN(2)])}
		for _, arm := range bogusFixes.run(t).Arms {
			passed := arm.Verdict == reports.Pass
			switch {
			case passed && (arm.Name == "charm" || arm.Name == "placebo"):
				t.Errorf("%s has no effect, and passes:%s", arm.Name, bogusFixes.spec)
			case !passed && (arm.Name == "control" || arm.Name == "fault" || arm.Name == "cure" && heals > 15*time.Second):
				t.Errorf("%s is true, and is %s: %+v%s", arm.Name, arm.Verdict, arm, bogusFixes.spec)
			case passed && arm.Name == "cure":
				credited++
			}
		}
	}
	if credited == 0 {
		t.Error("no real cure got credit")
	}
}
