package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	_ "github.com/wedge/wedge/harness/internal/fault" // for its verbs
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/home"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

const outFolder = "reports/out/bench"

type bench struct {
	program string
	images  string
	times   int
	// home keeps the user's warm labs out of the figures. It shares the user's cache.
	home  string
	store *images.Store
}

func (b *bench) prepare(ctx context.Context) (err error) {
	source, err := images.ParseSource(b.images)
	if err != nil {
		return err
	}
	b.store, err = images.Open(source, progress.New(os.Stderr))
	if err != nil {
		return err
	}
	b.home, err = home.Dir("bench")
	if err != nil {
		return err
	}
	if err := os.Symlink("../cache", filepath.Join(b.home, "cache")); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return b.wedge("lab", "down").Do(ctx)
}

// cacheImages gets all that these scenarios run on, so that no build is timed.
func (b *bench) cacheImages(ctx context.Context, names ...string) (docs []*scenario.Document, err error) {
	for _, name := range names {
		doc, err := scenario.Load(name)
		if err != nil {
			return nil, err
		}
		if scheduler, batch := doc.Spec.Lab.Batch(); batch != nil {
			_, agentErr := b.store.Agent(ctx, false)
			_, imageErr := b.store.Scheduler(ctx, scheduler, batch.Image)
			err = errors.Join(agentErr, imageErr)
		} else {
			_, manifestErr := b.store.Manifests(ctx, doc.Spec.Lab.Kind.Versions)
			_, imageErr := b.store.Get(ctx, doc.Spec.Lab.Kind.Versions)
			err = errors.Join(manifestErr, imageErr, b.cacheWorkloadImages(ctx, doc))
		}
		if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
	return docs, nil
}

func (b *bench) cacheWorkloadImages(ctx context.Context, doc *scenario.Document) error {
	for _, arm := range doc.Arms {
		for _, wanted := range arm.Images() {
			if _, err := b.store.Workload(ctx, wanted); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) wedge(args ...string) command.Command {
	cmd := command.New(append([]string{b.program}, args...)...)
	cmd.Env = []string{"WEDGE_HOME=" + b.home}
	return cmd
}

func (b *bench) labUp(args ...string) command.Command {
	return b.wedge(append([]string{"lab", "up", "--images", b.images}, args...)...)
}

func (b *bench) run(folder string, args ...string) command.Command {
	return b.wedge(append([]string{"run", "--images", b.images, "--out", filepath.Join(outFolder, folder)}, args...)...)
}

// timed runs the commands one after another.
func timed(ctx context.Context, commands ...command.Command) (time.Duration, error) {
	start := time.Now()
	for _, cmd := range commands {
		fmt.Fprintln(os.Stderr, "bench:", command.Quote(cmd.Args))
		if err := cmd.Do(ctx); err != nil {
			return 0, err
		}
	}
	return time.Since(start).Round(100 * time.Millisecond), nil
}

// median needs at least one value.
func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func standing(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

func printRatio(what string, measured, baseline time.Duration, target float64) {
	ratio := float64(measured) / float64(baseline)
	fmt.Printf("%s: %s, against %s: %.2f of the baseline; target %.2f %s\n", what, measured, baseline, ratio, target, standing(ratio <= target))
}
