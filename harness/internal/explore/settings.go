package explore

import (
	"errors"
	"fmt"
	"maps"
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

// settingsOf gives the first block the first settings.
func (s *Space) settingsOf(seed uint64, number int) *Settings {
	if len(s.Spec.Settings) == 0 {
		return nil
	}
	block := (number - 1) / blockSize
	if block == 0 {
		return &s.Spec.Settings[0]
	}
	var weighted []*Settings
	for i, settings := range s.Spec.Settings {
		weighted = append(weighted, slices.Repeat([]*Settings{&s.Spec.Settings[i]}, weightOf(settings.Weight))...)
	}
	return weighted[randomFor(seed, fmt.Sprintf("block-%d", block)).IntN(len(weighted))]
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
