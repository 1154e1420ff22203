package kind

import (
	"context"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

// GetImages pulls or builds all that Open would, and starts nothing.
func GetImages(ctx context.Context, spec Spec, log *progress.Log) error {
	l := &Lab{log: log}
	_, err := l.getImages(ctx, spec)
	return err
}

// getImages also finds the engine, and renders the components' manifests.
func (l *Lab) getImages(ctx context.Context, spec Spec) (set images.Set, err error) {
	l.engine, err = docker.Find(ctx)
	if err != nil {
		return set, err
	}
	l.store, err = images.Open(spec.Source, l.log)
	if err != nil {
		return set, err
	}
	if err := l.store.BuildCheckouts(ctx, spec.Checkouts); err != nil {
		return set, err
	}
	l.manifests, err = l.store.Manifests(ctx, spec.Versions)
	if err != nil {
		return set, err
	}
	set, err = l.store.Get(ctx, spec.Versions)
	if err != nil {
		return set, err
	}
	for _, name := range spec.Images {
		if _, err := l.store.Own(ctx, name); err != nil {
			return set, err
		}
	}
	return set, l.MakeWorkloadImages(ctx, spec.WorkloadImages)
}
