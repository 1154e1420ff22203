package detect

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// With returns the thresholds with some changed, by the names of ByName.
func (t Thresholds) With(values map[string]string) (Thresholds, error) {
	durations := map[string]*time.Duration{"overdue": &t.Overdue, "pending": &t.Pending, "queued": &t.Queued, "settle": &t.Settle}
	for name, value := range values {
		var err error
		switch field := durations[name]; {
		case field != nil:
			*field, err = time.ParseDuration(value)
			if err != nil || *field <= 0 {
				return t, fmt.Errorf("%s: %q is not a duration above zero, such as 90s", name, value)
			}
		case name == "hostFailures":
			t.HostFailures, err = strconv.Atoi(value)
			if err != nil || t.HostFailures < 1 {
				return t, fmt.Errorf("%s: %q is not a whole number from 1 up", name, value)
			}
		default:
			return t, fmt.Errorf("there is no threshold %q; use one of: %s", name, strings.Join(slices.Sorted(maps.Keys(t.ByName())), ", "))
		}
	}
	return t, nil
}
