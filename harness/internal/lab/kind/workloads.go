package kind

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// A workloadImage is ready to be loaded into a node.
type workloadImage struct {
	name    string
	archive string
}

// MakeWorkloadImages comes before any arm, which a build would slow down.
func (l *Lab) MakeWorkloadImages(ctx context.Context, all []versions.ImageRelease) error {
	l.workloadImages = map[versions.ImageRelease]workloadImage{}
	for _, wanted := range all {
		if _, made := l.workloadImages[wanted]; made {
			continue
		}
		image, err := l.store.Workload(ctx, wanted)
		if err != nil {
			return fmt.Errorf("getting %s %s: %w", versions.Title(wanted.Name), wanted.Release, err)
		}
		archive, err := l.store.Archive(ctx, image)
		if err != nil {
			return err
		}
		l.workloadImages[wanted] = workloadImage{name: image.Name, archive: archive}
	}
	return nil
}

// workloadImageNames has the name of each image that the arm's pods use, by its name in the scenario.
func (s *Sandbox) workloadImageNames() map[string]string {
	names := map[string]string{}
	for _, wanted := range s.images {
		names[wanted.Name] = s.cluster.workloadImages[wanted].name
	}
	return names
}

// loadWorkloadImages gives them only to the arm's own workers, which keep them for later arms.
func (s *Sandbox) loadWorkloadImages(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range s.nodeNames() {
		group.Go(func() error {
			for _, wanted := range s.images {
				if err := s.cluster.loadOnce(ctx, node, s.cluster.workloadImages[wanted]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (l *Lab) loadOnce(ctx context.Context, node string, image workloadImage) error {
	found, err := docker.Exec(node, "ctr", "--namespace", "k8s.io", "images", "list", "--quiet", fmt.Sprintf("name==%q", image.name)).Run(ctx)
	if err != nil || found != "" {
		return err
	}
	return l.log.Do("loading "+image.name+" into "+node, func() error { return l.load(ctx, node, []string{image.archive}) })
}
