package nodeops

import (
	"errors"
	"fmt"
	"strings"
)

// ErrNoProcess says that an action found nothing to act on.
var ErrNoProcess = errors.New("no process matches")

// ReadError gives back the error that an agent has printed.
func ReadError(output string) error {
	before, after, found := strings.Cut(strings.TrimSpace(output), ErrNoProcess.Error())
	if found {
		return fmt.Errorf("%s%w%s", before, ErrNoProcess, after)
	}
	return errors.New(before)
}
