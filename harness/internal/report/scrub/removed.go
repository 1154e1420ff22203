package scrub

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A Removal counts the different values of one kind that were first found in a file.
type Removal struct {
	File string
	// What is the value's label, or the name of its form.
	What  string
	Count int
}

type origin struct{ file, what string }

func (s *Scrubber) noteRemoval(secret, what string) {
	_, noted := s.removed[secret]
	if !noted && secret != "" && secret != encodedRedacted && !strings.Contains(secret, Redacted) {
		s.removed[secret] = origin{file: s.file, what: what}
	}
}

// Removed lists what was taken out so far, with none of the values.
func (s *Scrubber) Removed() (removals []Removal) {
	counts := map[origin]int{}
	for _, from := range s.removed {
		counts[from]++
	}
	origins := slices.SortedFunc(maps.Keys(counts), func(a, b origin) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.what, b.what))
	})
	for _, from := range origins {
		removals = append(removals, Removal{File: s.Text(from.file), What: s.Text(from.what), Count: counts[from]})
	}
	return removals
}
