// Package timescale stretches a lab's times for a slow host. All stretch alike, so that they keep their order.
package timescale

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"
)

// Variable holds the factor.
const Variable = "WEDGE_TIME_SCALE"

const largest = 100

func read() (int, error) {
	text := cmp.Or(os.Getenv(Variable), "1")
	factor, err := strconv.Atoi(text)
	if err != nil || factor < 1 || factor > largest {
		return 1, fmt.Errorf("%s=%q: give a whole number from 1 to %d, by which a lab's times are multiplied", Variable, text, largest)
	}
	return factor, nil
}

// Check refuses a value that Factor would take as 1.
func Check() error {
	_, err := read()
	return err
}

// Factor is 1 unless the user has set it.
func Factor() int {
	factor, _ := read()
	return factor
}

// Of returns the stretched time.
func Of(d time.Duration) time.Duration { return d * time.Duration(Factor()) }

// Undo returns the time that Of would stretch to d.
func Undo(d time.Duration) time.Duration { return d / time.Duration(Factor()) }

// Numbers stretches the whole numbers in a text that the pattern's second group matches. Its first group is what precedes them.
func Numbers(text string, pattern *regexp.Regexp) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		parts := pattern.FindStringSubmatch(match)
		number, err := strconv.ParseInt(parts[2], 10, 32)
		if err != nil {
			return match
		}
		return parts[1] + strconv.FormatInt(number*int64(Factor()), 10)
	})
}
