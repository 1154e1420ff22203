// Package explore searches for bugs that nobody has written a scenario for. It makes scenarios from a
// search space and a seed, runs them, and shrinks each that breaks an invariant.
package explore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// SpaceKind is the `kind` of a search space's file.
const SpaceKind = "SearchSpace"

// A Space is the scenarios that a search may make.
type Space struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   scenario.Metadata `json:"metadata"`
	Spec       Spec              `json:"spec"`

	file string
	// invariantsRead are those of the spec, in its order.
	invariantsRead []scenario.Invariant
	// values are those of --set.
	values map[string]string
}

// Spec has the keys that docs/explore.md explains. A Tree is checked as part of a scenario.
type Spec struct {
	Summary    string        `json:"summary"`
	Lab        scenario.Tree `json:"lab"`
	StandIns   scenario.Tree `json:"standIns,omitempty"`
	Params     scenario.Tree `json:"params,omitempty"`
	Let        scenario.Tree `json:"let,omitempty"`
	Given      scenario.Tree `json:"given,omitempty"`
	Healthy    scenario.Tree `json:"healthy"`
	Invariants scenario.Tree `json:"invariants"`

	Settings    []Settings               `json:"settings,omitempty"`
	With        Choices                  `json:"with,omitempty"`
	Start       []string                 `json:"start,omitempty"`
	Length      scenario.Count           `json:"length,omitempty"`
	Rest        scenario.Duration        `json:"rest,omitempty"`
	SideBySide  scenario.Count           `json:"sideBySide,omitempty"`
	Operations  []Operation              `json:"operations"`
	Transitions map[string]scenario.Tree `json:"transitions,omitempty"`
	Faults      []Operation              `json:"faults,omitempty"`
}

// Choices has the values that each $(with.NAME) may take.
type Choices map[string][]scenario.Tree

// An Operation is something that a user, an administrator or a fault does.
type Operation struct {
	Name   scenario.Name  `json:"name"`
	Weight scenario.Count `json:"weight,omitempty"`
	// Creates lists the sorts to which its new thing belongs. The first gives the thing its name.
	Creates []string `json:"creates,omitempty"`
	// Most limits how many things of that first sort a trial makes.
	Most      scenario.Count  `json:"most,omitempty"`
	Needs     []string        `json:"needs,omitempty"`
	Removes   string          `json:"removes,omitempty"`
	Recreates string          `json:"recreates,omitempty"`
	With      Choices         `json:"with,omitempty"`
	Steps     []scenario.Tree `json:"steps"`

	source scenario.Source
	// alone is set if it disturbs the control plane, and so needs the lab to itself.
	alone bool
}

// Spaces lists the names of the built-in ones.
func Spaces() []string {
	names, _ := fs.Glob(fixtures.Files, "spaces/*.yaml") // a valid pattern
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return names
}

// IsSpace tells a search space's file from any other.
func IsSpace(file string) bool {
	text, _ := os.ReadFile(file) // whoever reads it next says why it cannot be read
	documents, _ := yamlfile.Parse(text, file)
	if len(documents) == 0 {
		return false
	}
	_, kind := yamlfile.Entry(documents[0], "kind")
	// No scenario has operations, so they tell a space whose kind is misspelt.
	_, operations := yamlfile.Entry(documents[0], "spec", "operations")
	return kind != nil && kind.Value == SpaceKind || operations != nil
}

// Load reads the built-in space of that name, or else the file, and checks every operation with every choice.
func Load(nameOrFile string) (*Space, error) {
	if slices.Contains(Spaces(), nameOrFile) {
		name := "spaces/" + nameOrFile + ".yaml"
		text, _ := fs.ReadFile(fixtures.Files, name) // it has just been listed
		return Parse(text, name)
	}
	text, err := os.ReadFile(nameOrFile)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrFile, "./") {
		return nil, suggest.Unknown("search space", nameOrFile, Spaces())
	}
	if err != nil {
		return nil, fmt.Errorf("%w; name a search space's file, or one of: %s", err, strings.Join(Spaces(), ", "))
	}
	return Parse(text, nameOrFile)
}

// Parse reads a space from memory. Its paths start at the folder of file.
func Parse(text []byte, file string) (*Space, error) {
	documents, err := yamlfile.Parse(text, file)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s: the file has %d documents; give it one search space, as docs/explore.md shows", file, len(documents))
	}
	for _, want := range [][2]string{{"apiVersion", scenario.APIVersion}, {"kind", SpaceKind}} {
		key, value := yamlfile.Entry(documents[0], want[0])
		if key != nil && value.Value != want[1] {
			return nil, fmt.Errorf("%s:%d: a search space has the %s %s, not %q; docs/explore.md shows one", file, key.Line, want[0], want[1], value.Value)
		}
	}
	space := &Space{file: file}
	if err := scenario.Decode(documents[0], file, space); err != nil {
		return nil, err
	}
	space.Spec.Length = cmp.Or(space.Spec.Length, defaultLength)
	return space, space.checkSteps()
}

// Set gives every trial these parameters and releases.
func (s *Space) Set(values map[string]string) { s.values = values }

// Validate finds what one operation gets wrong by itself.
func (o *Operation) Validate(source scenario.Source) {
	o.source = source
	given := slices.DeleteFunc([]string{strings.Join(o.Creates, ""), o.Removes, o.Recreates}, func(sort string) bool { return sort == "" })
	if len(given) > 1 {
		source.Fail("name", errors.New("an operation takes only one of creates, removes and recreates; split it"))
	}
	if o.Most > 0 && len(o.Creates) == 0 {
		source.Fail("most", errors.New("`most` goes with `creates`; remove it"))
	}
	o.With.check(source)
}

func (c Choices) check(source scenario.Source) {
	for name, values := range c {
		if len(values) == 0 {
			source.Fail("with", fmt.Errorf("%q has nothing to choose from; give it a value", name))
		}
	}
}

// Validate finds the names that lead nowhere.
func (s *Spec) Validate(source scenario.Source) {
	s.With.check(source)
	var sorts, names []string
	for _, o := range s.Operations {
		sorts = append(sorts, o.Creates...)
	}
	sorts = slices.Compact(slices.Sorted(slices.Values(sorts)))
	known := func(at scenario.Source, key string, wanted ...string) {
		for _, sort := range wanted {
			if sort != "" && !slices.Contains(sorts, sort) {
				at.Fail(key, fmt.Errorf("no operation creates it: %w", suggest.Unknown("sort of thing", sort, sorts)))
			}
		}
	}
	known(source, "start", s.Start...)
	for _, o := range slices.Concat(s.Operations, s.Faults) {
		if slices.Contains(names, string(o.Name)) {
			o.source.Fail("name", fmt.Errorf("two operations are named %q; give one another name", o.Name))
		}
		names = append(names, string(o.Name))
		known(o.source, "needs", o.Needs...)
		known(o.source, "removes", o.Removes)
		known(o.source, "recreates", o.Recreates)
	}
	for _, o := range s.Faults {
		if len(o.Creates) > 0 {
			o.source.Fail("creates", errors.New("a fault may never land, so nothing can build on it; move it to `operations`"))
		}
	}
	if len(s.Faults) > 0 && len(s.Transitions) == 0 {
		source.Fail("faults", errors.New("a fault lands at a transition; add `transitions`"))
	}
}
