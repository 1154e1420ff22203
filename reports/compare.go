package reports

import (
	"fmt"
	"maps"
	"slices"
)

// A time counts as slower only beyond both margins: collectors poll, and kubelet backs off between retries.
const (
	noiseSeconds = 5
	noisePercent = 50
)

// A Comparison lists what differs from an earlier result.
type Comparison struct {
	// A median time is slower if it grew by more than both of these.
	NoiseSeconds float64  `json:"noiseSeconds"`
	NoisePercent float64  `json:"noisePercent"`
	Changes      []Change `json:"changes"`
}

// ChangeKind is how a scenario differs.
type ChangeKind string

// The kinds of change, in the order in which they are listed.
const (
	NewlyFails      ChangeKind = "newly-fails"
	NoLongerJudged  ChangeKind = "no-longer-judged"
	NoLongerRun     ChangeKind = "no-longer-run"
	SlowerToDetect  ChangeKind = "slower-to-detect"
	SlowerToRecover ChangeKind = "slower-to-recover"
	Fixed           ChangeKind = "fixed"
)

var changeOrder = []ChangeKind{NewlyFails, NoLongerJudged, NoLongerRun, SlowerToDetect, SlowerToRecover, Fixed}

// A Change is in one scenario on one combination of versions, over all its repeats.
type Change struct {
	Kind   ChangeKind        `json:"kind"`
	Name   string            `json:"name"`
	Matrix map[string]string `json:"matrix,omitempty"`
	// Arm is set for a change in time, and for an arm that newly fails in a scenario that failed already.
	Arm string `json:"arm,omitempty"`
	// Before and Now are standings, or times such as 2.5s.
	Before string `json:"before"`
	Now    string `json:"now"`
}

// Compare holds the result against an earlier one.
func (r Result) Compare(earlier Result) *Comparison {
	c := &Comparison{NoiseSeconds: noiseSeconds, NoisePercent: noisePercent, Changes: []Change{}}
	_, before := variants(earlier.Scenarios)
	names, now := variants(r.Scenarios)
	for name := range before {
		if now[name] == nil {
			names = append(names, name)
		}
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		s := slices.Concat(now[name], before[name])[0]
		for _, change := range changes(before[name], now[name]) {
			change.Name, change.Matrix = s.Name, s.Matrix
			c.Changes = append(c.Changes, change)
		}
	}
	slices.SortStableFunc(c.Changes, func(a, b Change) int { return slices.Index(changeOrder, a.Kind) - slices.Index(changeOrder, b.Kind) })
	return c
}

const notRun Standing = "not run"

func standingOf(repeats []Scenario) Standing {
	if len(repeats) == 0 {
		return notRun
	}
	return rateOf(repeats).Standing
}

func changes(before, now []Scenario) (found []Change) {
	was := standingOf(before)
	is := standingOf(now)
	note := func(kind ChangeKind) { found = append(found, Change{Kind: kind, Before: string(was), Now: string(is)}) }
	red := func(s Standing) bool { return s == Failing || s == Flaky }
	switch {
	case is == notRun:
		note(NoLongerRun)
	case red(is) && !red(was):
		note(NewlyFails)
	case is == Passing && red(was):
		note(Fixed)
	case is == Unjudged && was != Unjudged && was != notRun:
		note(NoLongerJudged)
	}
	armsBefore := armsByName(before)
	armsNow := armsByName(now)
	for _, name := range slices.Sorted(maps.Keys(armsNow)) {
		failed := func(a Arm) bool { return a.Verdict == Fail }
		if red(was) && slices.ContainsFunc(armsNow[name], failed) && !slices.ContainsFunc(armsBefore[name], failed) {
			found = append(found, Change{Kind: NewlyFails, Arm: name, Before: "not failing", Now: string(Failing)})
		}
		slower := func(kind ChangeKind, seconds func(Arm) *float64) {
			from, knownBefore := median(armsBefore[name], seconds)
			to, knownNow := median(armsNow[name], seconds)
			if knownBefore && knownNow && to-from > max(noiseSeconds, from*noisePercent/100) {
				found = append(found, Change{Kind: kind, Arm: name, Before: fmt.Sprintf("%.1fs", from), Now: fmt.Sprintf("%.1fs", to)})
			}
		}
		slower(SlowerToDetect, func(a Arm) *float64 { return a.SecondsToDetect })
		slower(SlowerToRecover, func(a Arm) *float64 { return a.SecondsToRecover })
	}
	return found
}

func armsByName(repeats []Scenario) map[string][]Arm {
	arms := map[string][]Arm{}
	for _, s := range repeats {
		for _, a := range s.Arms {
			arms[a.Name] = append(arms[a.Name], a)
		}
	}
	return arms
}

// median leaves out inconclusive arms, whose times are those of a lab in trouble.
func median(arms []Arm, seconds func(Arm) *float64) (value float64, known bool) {
	var times []float64
	for _, a := range arms {
		if t := seconds(a); t != nil && a.Verdict != Inconclusive {
			times = append(times, *t)
		}
	}
	if len(times) == 0 {
		return 0, false
	}
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2, true
}
