package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/wedge/wedge/harness/internal/report/runfolder"
)

const (
	smallScenario = "examples/starter"
	mostOverhead  = 5 * time.Second
)

// edit times what a user waits for beyond the arm itself. Each run follows the last at once, and so pays for any clean-up that it left.
func (b *bench) edit(ctx context.Context) error {
	if err := b.labUp("--workers", "1").Do(ctx); err != nil {
		return err
	}
	var overheads []time.Duration
	for range cmp.Or(b.times, 3) {
		took, err := timed(ctx, b.run("edit", smallScenario, "--arm", "fault"))
		if err != nil {
			return err
		}
		result, err := runfolder.Result(filepath.Join(outFolder, "edit"))
		if err != nil {
			return err
		}
		arm := time.Duration(result.Scenarios[0].Arms[0].Seconds * float64(time.Second))
		overheads = append(overheads, (took - arm).Round(100*time.Millisecond))
	}
	fmt.Printf("one run of a small scenario on a warm lab, beyond its arm's own time: %s (median of %s); target %s %s\n",
		median(overheads), overheads, mostOverhead, standing(median(overheads) <= mostOverhead))
	return nil
}
