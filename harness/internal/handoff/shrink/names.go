package shrink

import (
	"maps"
	"slices"
)

// dropUnusedNames needs no trial: a scenario that uses a name is not valid without it.
func (c *candidate) dropUnusedNames() {
	isValid := func() bool {
		_, err := c.Check("trial")
		return err == nil
	}
	for changed := true; changed; {
		changed = false
		for _, name := range slices.Sorted(maps.Keys(c.Spec.Let)) {
			before := c.Spec.Let
			c.Spec.Let = withoutKey(before, name)
			if isValid() {
				changed = true
			} else {
				c.Spec.Let = before
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Spec.Params)) {
		before := c.Spec
		c.Spec.Params = withoutKey(c.Spec.Params, name)
		c.Spec.Control.Params = withoutKey(c.Spec.Control.Params, name)
		if !isValid() {
			c.Spec = before
		}
	}
}

// withoutKey returns a copy, or nil in place of an empty one.
func withoutKey[M ~map[string]V, V any](original M, key string) M {
	rest := maps.Clone(original)
	delete(rest, key)
	if len(rest) == 0 {
		return nil
	}
	return rest
}
