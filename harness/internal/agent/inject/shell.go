//go:build linux

package inject

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
)

const checkEvery = 2 * time.Second

func runShell(script string) error {
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s (%w)", cmp.Or(strings.TrimSpace(string(output)), "`"+script+"` failed"), err)
	}
	return nil
}

func shellFault(fault nodeops.Shell) (activeFault, error) {
	if err := runShell(fault.Inject); err != nil || fault.Check == "" {
		return activeFault{}, err
	}
	checked := time.Now()
	check := func() error {
		checked = time.Now()
		if err := runShell(fault.Check); err != nil {
			return fmt.Errorf("something else has taken it away: %w", err)
		}
		return nil
	}
	checkIfDue := func() error {
		if time.Since(checked) < checkEvery {
			return nil
		}
		return check()
	}
	return activeFault{keep: checkIfDue, release: check}, nil
}
