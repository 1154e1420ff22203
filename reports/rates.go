package reports

import "slices"

// Standing is what the repeats of a scenario add up to.
type Standing string

// Inconclusive repeats count toward none of the first three.
const (
	Passing  Standing = "passing"
	Flaky    Standing = "flaky"
	Failing  Standing = "failing"
	Unjudged Standing = "inconclusive"
)

// A Rate sums up the repeats of one scenario on one combination of versions.
type Rate struct {
	Name     string            `json:"name"`
	Matrix   map[string]string `json:"matrix,omitempty"`
	Standing Standing          `json:"standing"`
	// Passed, Failed and Inconclusive count repeats.
	Passed       int `json:"passed"`
	Failed       int `json:"failed"`
	Inconclusive int `json:"inconclusive"`
	// FaultArms counts the fault arms that could be judged, and Reproduced those of them that showed the symptom.
	FaultArms  int `json:"faultArms"`
	Reproduced int `json:"reproduced"`
	// ReproductionRate is from 0 to 1, and absent if no fault arm could be judged.
	ReproductionRate *float64 `json:"reproductionRate,omitempty"`
}

// variants gathers the entries that differ only in their repeat, in the order of their first.
func variants(scenarios []Scenario) (names []string, entries map[string][]Scenario) {
	entries = map[string][]Scenario{}
	for _, s := range scenarios {
		name := variantName(s.Name, s.Matrix)
		if entries[name] == nil {
			names = append(names, name)
		}
		entries[name] = append(entries[name], s)
	}
	return names, entries
}

func (r Result) rates() (rates []Rate) {
	names, entries := variants(r.Scenarios)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if slices.ContainsFunc(entries[name], func(s Scenario) bool { return s.Repeat > 0 }) {
			rates = append(rates, rateOf(entries[name]))
		}
	}
	return rates
}

func judgedFault(a Arm) bool {
	return a.Kind == "fault" && (a.Verdict != Inconclusive || a.MissedRace)
}

func rateOf(repeats []Scenario) Rate {
	rate := Rate{Name: repeats[0].Name, Matrix: repeats[0].Matrix}
	for _, s := range repeats {
		switch s.Verdict {
		case Pass:
			rate.Passed++
		case Fail:
			rate.Failed++
		default:
			rate.Inconclusive++
		}
		for _, arm := range s.arms(judgedFault) {
			rate.FaultArms++
			if arm.Symptom {
				rate.Reproduced++
			}
		}
	}
	if rate.FaultArms > 0 {
		rate.ReproductionRate = new(float64(rate.Reproduced) / float64(rate.FaultArms))
	}
	switch {
	case rate.Passed > 0 && rate.Failed > 0:
		rate.Standing = Flaky
	case rate.Failed > 0:
		rate.Standing = Failing
	case rate.Passed > 0:
		rate.Standing = Passing
	default:
		rate.Standing = Unjudged
	}
	return rate
}

func (r Rate) verdict() Verdict {
	switch {
	case r.Failed > 0:
		return Fail
	case r.Inconclusive > 0:
		return Inconclusive
	}
	return Pass
}
