package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/util/command"
)

const (
	exploreBudget = 10 * time.Minute
	trialsAnHour  = 100
)

// explore counts only new trials, although its time also goes into replaying what they find.
func (b *bench) explore(ctx context.Context) error {
	dir := filepath.Join(outFolder, "explore")
	search := b.wedge("explore", "kueue", "--seed", "1", "--budget", exploreBudget.String(), "--images", b.images, "--out", dir)
	_, err := timed(ctx, search)
	status, _ := command.ExitCode(err)
	if status == 1 {
		err = nil // it has found a bug of Kueue's
	}
	found, unread := exploration.Find(dir)
	if err := errors.Join(err, unread); err != nil {
		return err
	}
	result := found[0]
	rate := float64(result.Trials) / result.Seconds * time.Hour.Seconds()
	fmt.Printf("explore kueue: %d trials and %d replays in %s, so %.0f trials an hour; target %d %s\n",
		result.Trials, result.Replays, exploreBudget, rate, trialsAnHour, standing(rate >= trialsAnHour))
	return nil
}

func (b *bench) thousandNodes(ctx context.Context) error {
	const file = "scenarios/testdata/thousand-nodes.yaml"
	if err := b.labUp(file).Do(ctx); err != nil {
		return err
	}
	took, err := timed(ctx, b.run("thousand-nodes", file, "--arm", "fault"))
	if err == nil {
		fmt.Printf("an arm with 1,000 of kwok's nodes, on a warm lab: %s\n", took)
	}
	return err
}
