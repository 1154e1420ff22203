// Package catalogue describes the built-in scenarios, so that one can be found by its components, its tags,
// an error message or a finding.
package catalogue

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// An Entry describes one scenario. `wedge list` prints it as JSON.
type Entry struct {
	Name       string   `json:"name"`
	Summary    string   `json:"summary"`
	Arms       []string `json:"arms"`
	Components []string `json:"components"`
	Tags       []string `json:"tags,omitempty"`
	Sources    []string `json:"sources,omitempty"`
	Messages   []string `json:"messages,omitempty"`
	// Affects has the releases with the bug, and WithoutBug the versions of a lab that lacks it.
	Affects    map[string]string `json:"affects,omitempty"`
	WithoutBug versions.Set      `json:"withoutBug,omitempty"`
	// Race is the first that an arm declares.
	Race *scenario.Race `json:"race,omitempty"`
	// Match says why a search found it.
	Match string `json:"match,omitempty"`

	Document *scenario.Document `json:"-"`
}

// Load reads every built-in scenario, in the order of their names.
func Load() ([]Entry, error) {
	var entries []Entry
	for _, name := range scenario.Catalogue() {
		doc, err := scenario.Load(name)
		if err != nil {
			return nil, fmt.Errorf("the built-in %s: %w", name, err)
		}
		entries = append(entries, Describe(doc))
	}
	return entries, nil
}

// Describe takes any scenario, built in or not.
func Describe(doc *scenario.Document) Entry {
	spec := doc.Spec
	entry := Entry{
		Name:       string(doc.Metadata.Name),
		Summary:    spec.Summary,
		Components: componentsOf(doc),
		Tags:       asStrings(spec.Tags),
		Sources:    asStrings(spec.Sources),
		Messages:   spec.Messages,
		Affects:    map[string]string{},
		WithoutBug: withoutBug(spec),
		Document:   doc,
	}
	for _, arm := range doc.Arms {
		entry.Arms = append(entry.Arms, arm.Name)
		if entry.Race == nil {
			entry.Race = arm.Symptom.Race
		}
	}
	for component, affected := range spec.Affects {
		entry.Affects[component] = affected.String()
	}
	return entry
}

// Affected has a line such as "kueue <v0.19.1" for each range.
func (e Entry) Affected() []string {
	var lines []string
	for _, component := range slices.Sorted(maps.Keys(e.Affects)) {
		lines = append(lines, component+" "+e.Affects[component])
	}
	return lines
}

func asStrings[T ~string](values []T) []string {
	var texts []string
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

var releaseInRange = regexp.MustCompile(`v\d+\.\d+\.\d+`)

// withoutBug changes one release of the scenario's lab to one that it does not affect, or returns nil.
// The default comes before the range's own bounds, so that most scenarios can share one lab.
func withoutBug(spec scenario.Spec) versions.Set {
	for _, component := range versions.Names() {
		affected, hasRange := spec.Affects[component]
		if !hasRange {
			continue
		}
		bounds := releaseInRange.FindAllString(affected.String(), -1)
		for _, release := range slices.Concat([]string{versions.DefaultRelease(component)}, bounds) {
			if !affected.Has(release) {
				return versions.Set{component: release}.Over(spec.Lab.Kind.Versions)
			}
		}
	}
	return nil
}
