package catalogue

import (
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// A Filter chooses the scenarios that have all of its components and all of its tags.
type Filter struct{ Components, Tags []string }

// Apply refuses a component or a tag that it does not know.
func (f Filter) Apply(entries []Entry) ([]Entry, error) {
	chosen := slices.Clone(entries)
	for _, name := range f.Components {
		index := slices.IndexFunc(components, func(c component) bool { return c.isCalled(name) })
		if index < 0 {
			return nil, suggest.Unknown("component", name, Components(entries))
		}
		chosen = slices.DeleteFunc(chosen, func(e Entry) bool { return !slices.Contains(e.Components, components[index].name) })
	}
	for _, name := range f.Tags {
		tag := strings.ToLower(name)
		if !slices.Contains(Tags(entries), tag) {
			return nil, suggest.Unknown("tag", name, Tags(entries))
		}
		chosen = slices.DeleteFunc(chosen, func(e Entry) bool { return !slices.Contains(e.Tags, tag) })
	}
	return chosen, nil
}

// Components lists those that any of the entries has.
func Components(entries []Entry) []string {
	return distinct(entries, func(e Entry) []string { return e.Components })
}

// Tags lists those that any of the entries has.
func Tags(entries []Entry) []string {
	return distinct(entries, func(e Entry) []string { return e.Tags })
}

func distinct(entries []Entry, valuesOf func(Entry) []string) []string {
	var values []string
	for _, entry := range entries {
		values = append(values, valuesOf(entry)...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}
