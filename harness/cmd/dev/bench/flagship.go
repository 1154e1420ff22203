package main

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/wedge/wedge/harness/internal/util/command"
)

const baselineRelease = "cb23608"

// flagship times the README's first command with this checkout and with the release, each from no lab.
func (b *bench) flagship(ctx context.Context) error {
	released, err := b.buildRelease(ctx)
	if err != nil {
		return err
	}
	measured, err := b.fromNoLab(ctx, "flagship")
	if err != nil {
		return err
	}
	baseline, err := released.fromNoLab(ctx, "flagship-baseline")
	if err != nil {
		return err
	}
	printRatio(fuseScenario+" from no lab", measured, baseline, 0.7)
	return nil
}

// fromNoLab first starts a lab that is not timed, which caches the images as an earlier run would have.
func (b *bench) fromNoLab(ctx context.Context, folder string) (time.Duration, error) {
	if _, err := timed(ctx, b.labUp(), b.wedge("lab", "down")); err != nil {
		return 0, err
	}
	return timed(ctx, b.run(folder, fuseScenario))
}

// buildRelease returns a bench that runs the released program, built from this repository's history.
func (b *bench) buildRelease(ctx context.Context) (*bench, error) {
	home := filepath.Join(b.home, baselineRelease)
	released := &bench{program: filepath.Join(home, "wedge"), images: b.images, home: home}
	source := filepath.Join(home, "source")
	if err := os.MkdirAll(source, 0o755); err != nil {
		return nil, err
	}
	archive := source + ".tar"
	_, err := timed(ctx,
		command.New("git", "archive", "--output", archive, baselineRelease),
		command.New("tar", "--extract", "--file", archive, "--directory", source),
		command.New("go", "build", "-C", source, "-o", released.program, "./harness/cmd/wedge"),
		released.wedge("lab", "down"))
	return released, err
}
