package batch

import (
	"context"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

// GetImages pulls or builds the images of these clusters and pools and their agent, and starts nothing.
func GetImages(ctx context.Context, specs []Spec, source images.Source, log *progress.Log) error {
	if _, err := docker.Find(ctx); err != nil {
		return err
	}
	store, err := images.Open(source, log)
	if err != nil {
		return err
	}
	type wanted struct{ scheduler, ownImage string }
	got := map[wanted]bool{}
	for _, spec := range specs {
		image := wanted{spec.Scheduler, spec.Image}
		if got[image] {
			continue
		}
		if _, err := store.Scheduler(ctx, image.scheduler, image.ownImage); err != nil {
			return err
		}
		got[image] = true
	}
	_, err = store.Agent(ctx, false)
	return err
}
