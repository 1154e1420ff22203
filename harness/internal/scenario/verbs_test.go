package scenario_test

// The tests of this package read whole scenarios, and so need every verb.
import _ "github.com/wedge/wedge/harness/internal/fault"
