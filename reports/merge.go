package reports

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Merged says what a result was put together from.
type Merged struct {
	// Runs are in the order in which their scenarios are listed.
	Runs []Run `json:"runs"`
	// Problems keep the merge from passing, whatever its runs say.
	Problems []string `json:"problems,omitempty"`
	// Comparison is with an earlier result, if one was given.
	Comparison *Comparison `json:"comparison,omitempty"`
}

// A Run is one run folder in a merged result.
type Run struct {
	// Folder is its path from the merged result's, with forward slashes.
	Folder  string  `json:"folder"`
	Shard   string  `json:"shard,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Scenarios is how many entries it gave.
	Scenarios int `json:"scenarios"`
}

func (m *Merged) runs() int {
	if m == nil {
		return 0
	}
	return len(m.Runs)
}

func (r Result) problems() []string {
	if r.Merged == nil {
		return nil
	}
	return r.Merged.Problems
}

// Merge makes one result of the results of run folders. It passes only if each did, and no shard is missing.
// Its time is the sum of theirs.
func Merge(byFolder map[string]Result) Result {
	all := Result{SchemaVersion: SchemaVersion, Verdict: Pass, Scenarios: []Scenario{}, Merged: &Merged{}}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		r := byFolder[folder]
		all.Merged.Runs = append(all.Merged.Runs, Run{Folder: folder, Shard: r.Shard, Verdict: r.Verdict, Scenarios: len(r.Scenarios)})
		all.Scenarios = append(all.Scenarios, r.Scenarios...)
		all.Seconds += r.Seconds
		if r.Verdict != Pass && all.Verdict != Fail {
			all.Verdict = r.Verdict
		}
		// No scenario accounts for this verdict, so nothing else would show it.
		if r.Verdict != Pass && !slices.ContainsFunc(r.Scenarios, func(s Scenario) bool { return s.Verdict != Pass }) {
			all.Merged.Problems = append(all.Merged.Problems, fmt.Sprintf("The run in %s is %s as a whole.", folder, r.Verdict))
		}
	}
	all.Merged.Problems = append(all.Merged.Problems, missingShards(all.Merged.Runs)...)
	if all.Verdict != Fail && (len(all.Merged.Problems) > 0 || len(all.Scenarios) == 0) {
		all.Verdict = Inconclusive
	}
	return all
}

const shardsNamed = 8

// missingShards counts run folders, since each shard of a nightly leaves several, and may have died between two.
func missingShards(runs []Run) (problems []string) {
	folders := map[int]map[int]int{}
	for _, run := range runs {
		if run.Shard == "" {
			continue
		}
		left, right, _ := strings.Cut(run.Shard, "/")
		index, _ := strconv.Atoi(left)
		total, _ := strconv.Atoi(right)
		if index < 1 || index > total {
			problems = append(problems, fmt.Sprintf("The run in %s calls itself shard %q, which is not I/N.", run.Folder, run.Shard))
			continue
		}
		if folders[total] == nil {
			folders[total] = map[int]int{}
		}
		folders[total][index]++
	}
	for _, total := range slices.Sorted(maps.Keys(folders)) {
		most := slices.Max(slices.Collect(maps.Values(folders[total])))
		for index := 1; index <= total && len(problems) < shardsNamed; index++ {
			if have := folders[total][index]; have == 0 {
				problems = append(problems, fmt.Sprintf("Shard %d/%d is missing.", index, total))
			} else if have < most {
				problems = append(problems, fmt.Sprintf("Shard %d/%d has %s, where another has %d.", index, total, counted(have, "run folder"), most))
			}
		}
	}
	return problems
}
