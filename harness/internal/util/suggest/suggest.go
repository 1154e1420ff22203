// Package suggest words the fix for a misspelt name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

func distance(a, b string) int {
	const longest = 64 // bounds the work on a hostile name
	return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), longest)]), strings.ToLower(b[:min(len(b), longest)]))
}

// Nearest returns the valid name most like name, and whether it is close enough to be a slip.
func Nearest(name string, valid []string) (nearest string, isClose bool) {
	if len(valid) == 0 {
		return "", false
	}
	nearest = slices.MinFunc(slices.Sorted(slices.Values(valid)), func(a, b string) int { return distance(name, a) - distance(name, b) })
	return nearest, distance(name, nearest) <= max(2, len(name)/3)
}

// meant is stricter than Nearest with short names, any two of which are few letters apart.
func meant(name string, valid []string) (string, bool) {
	nearest, isClose := Nearest(name, valid)
	isMostOfIt := strings.HasPrefix(nearest, name) && 2*len(name) > len(nearest)
	return nearest, isMostOfIt || isClose && 2*distance(name, nearest) <= 1+max(len(name), len(nearest))
}

// Hint returns an ending for a message, such as `; the nearest is "name"`, or nothing if no valid name is close.
func Hint(name string, valid []string) string {
	nearest, isClose := meant(name, valid)
	if !isClose {
		return ""
	}
	return fmt.Sprintf("; the nearest is %q", nearest)
}

// Unknown returns an error such as: unknown key "nmae"; did you mean "name"?
// If no valid name is close, it lists them all.
func Unknown(what, name string, valid []string) error {
	problem := fmt.Sprintf("unknown %s %.80q", what, name)
	nearest, isClose := meant(name, valid)
	switch {
	case len(valid) == 0:
		return fmt.Errorf("%s; there are none here", problem)
	case isClose:
		return fmt.Errorf("%s; did you mean %q?", problem, nearest)
	}
	return fmt.Errorf("%s; use one of: %s", problem, strings.Join(slices.Sorted(slices.Values(valid)), ", "))
}
