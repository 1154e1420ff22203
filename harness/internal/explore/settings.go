package explore

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// Settings are what trials that run side by side have in common.
type Settings struct {
	Name   scenario.Name  `json:"name"`
	Weight scenario.Count `json:"weight,omitempty"`
	// With narrows the space's own choices, where trials with different ones would disturb each other.
	With Choices `json:"with,omitempty"`
	// Steps go before a trial's `given`.
	Steps []scenario.Tree `json:"steps,omitempty"`
}

// Validate finds a list with nothing in it.
func (s *Settings) Validate(source scenario.Source) { s.With.check(source) }

// group is the same for settings that narrow the choices alike.
func (s *Settings) group() (text string) {
	if s == nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(s.With)) {
		text += name
		for _, choice := range s.With[name] {
			written, _ := yamlfile.Encode(choice.Node) // it has been read
			text += string(written)
		}
	}
	return text
}

// include tells whether these take the steps of those that a violation needs. Either may be nil.
func (s *Settings) include(needed *Settings) bool {
	if needed == nil || len(needed.Steps) == 0 {
		return true
	}
	return s != nil && slices.EqualFunc(s.Steps, needed.Steps, func(a, b scenario.Tree) bool { return yamlfile.Equal(a.Node, b.Node) })
}

// checkNarrowing keeps to the values with which every operation has been checked.
func (s *Space) checkNarrowing(settings Settings) (err error) {
	for _, name := range slices.Sorted(maps.Keys(settings.With)) {
		for _, choice := range settings.With[name] {
			if !slices.ContainsFunc(s.Spec.With[name], func(own scenario.Tree) bool { return yamlfile.Equal(own.Node, choice.Node) }) {
				err = errors.Join(err, fmt.Errorf("%s:%d: settings can only narrow a choice; add this value to %s in the space's own `with`", s.file, choice.Line, name))
			}
		}
	}
	return err
}

// settingsOf deals the settings out to the blocks like cards, so that even a short search meets each. The first block has the first.
func (s *Space) settingsOf(seed uint64, number int) *Settings {
	var deck []*Settings
	for i, settings := range s.Spec.Settings {
		deck = append(deck, slices.Repeat([]*Settings{&s.Spec.Settings[i]}, weightOf(settings.Weight))...)
	}
	if deck == nil {
		return nil
	}
	block := (number - 1) / blockSize
	rest := deck[1:]
	randomFor(seed, fmt.Sprintf("deck-%d", block/len(deck))).Shuffle(len(rest), reflect.Swapper(rest))
	return deck[block%len(deck)]
}

// settingsBeside returns those of the trials that can run beside a plan, which may have been stripped of its own.
func (s *Space) settingsBeside(p plan) (settings *Settings, found bool) {
	if p.settings != nil || len(s.Spec.Settings) == 0 {
		return p.settings, true
	}
	plain := slices.IndexFunc(s.Spec.Settings, func(other Settings) bool { return len(other.Steps) == 0 && other.group() == p.group })
	if plain < 0 {
		return nil, false
	}
	return &s.Spec.Settings[plain], true
}
