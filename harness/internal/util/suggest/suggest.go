// Package suggest words the mend for a misspelt name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const mostListed = 12

func distance(a, b string) int {
	const longest = 64 // bounds the work on a hostile name
	return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), longest)]), strings.ToLower(b))
}

// Nearest returns the valid name most like name, and whether it is close enough to be a slip.
func Nearest(name string, valid []string) (nearest string, isClose bool) {
	if len(valid) == 0 {
		return "", false
	}
	nearest = slices.MinFunc(slices.Sorted(slices.Values(valid)), func(a, b string) int { return distance(name, a) - distance(name, b) })
	return nearest, distance(name, nearest) <= max(2, len(name)/3)
}

// Unknown returns an error such as: unknown key "nmae"; did you mean "name"?
func Unknown(what, name string, valid []string) error {
	problem := fmt.Sprintf("unknown %s %.80q", what, name)
	nearest, isClose := Nearest(name, valid)
	switch {
	case len(valid) == 0:
		return fmt.Errorf("%s; there are none here", problem)
	case isClose:
		return fmt.Errorf("%s; did you mean %q?", problem, nearest)
	case len(valid) <= mostListed:
		return fmt.Errorf("%s; use one of: %s", problem, strings.Join(slices.Sorted(slices.Values(valid)), ", "))
	}
	return fmt.Errorf("%s; the nearest is %q, of: %s", problem, nearest, strings.Join(slices.Sorted(slices.Values(valid)), ", "))
}
