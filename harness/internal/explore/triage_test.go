package explore

import (
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func TestWhichEarlierBreachesHoldALaterOneBack(t *testing.T) {
	const invariant = "deletions-finish"
	after := func(operation scenario.Name, reached stage, reproduced int) *inquiry {
		steps := plan{moves: []move{{operation: &Operation{Name: operation}}}}
		return &inquiry{breach: breach{invariant: invariant, plan: steps}, stage: reached, replays: exploration.Replays{Tried: 2, Reproduced: reproduced}}
	}
	missed := []*inquiry{after("remove", closed, 0)}
	for name, c := range map[string]struct {
		earlier []*inquiry
		due     bool
	}{
		"one with another cause":           {[]*inquiry{after("paint", shrinking, 2)}, true},
		"one like it that is under way":    {[]*inquiry{after("remove", replaying, 0)}, false},
		"one like it that came again":      {[]*inquiry{after("remove", closed, 2)}, false},
		"one like it that did not":         {missed, true},
		"several like it that all did not": {slices.Repeat(missed, mostMissed), false},
	} {
		s := &search{inquiries: c.earlier, spent: map[string]int{invariant: 100}}
		if due := s.isDue(after("remove", replaying, 0)); due != c.due {
			t.Errorf("after %s: got %t", name, due)
		}
	}
}

func TestAViolationThatNeedsItsSettingsHidesNoBreachWithOthers(t *testing.T) {
	base, err := parseSmallSpace(t).Base()
	if err != nil {
		t.Fatal(err)
	}
	rule := base.Spec.Invariants[0]
	gate := func(name string) *Settings {
		return &Settings{Steps: []scenario.Tree{{Node: &yaml.Node{Kind: yaml.ScalarNode, Value: name}}}}
	}
	with := func(settings *Settings) *inquiry {
		found := breach{invariant: string(rule.Name), plan: plan{settings: settings}}
		return &inquiry{breach: found, rule: rule, stage: closed, shrunk: true, replays: exploration.Replays{Tried: 2, Reproduced: 2}}
	}
	for name, c := range map[string]struct {
		needed, other *Settings
		alike         bool
	}{
		"the same gate":             {gate("a"), gate("a"), true},
		"another gate":              {gate("a"), gate("b"), false},
		"no settings":               {gate("a"), nil, false},
		"settings with no steps":    {gate("a"), &Settings{}, false},
		"a gate that is not needed": {nil, gate("a"), true},
	} {
		violation, later := with(c.needed), with(c.other)
		if violation.explains(later) != c.alike || violation.resembles(later) != c.alike {
			t.Errorf("with %s: explains is %t, and resembles is %t", name, violation.explains(later), violation.resembles(later))
		}
	}
}
