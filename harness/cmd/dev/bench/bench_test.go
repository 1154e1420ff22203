package main

import (
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario"
)

// A scenario's verbs are known only to a program that imports them.
func TestTheBenchCanReadTheScenariosThatItTimes(t *testing.T) {
	for _, name := range []string{fuseScenario, "../../../../" + smallScenario} {
		if _, err := scenario.Load(name); err != nil {
			t.Error(err)
		}
	}
}
