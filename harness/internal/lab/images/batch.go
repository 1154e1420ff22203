package images

import (
	"context"
	"fmt"
	"strings"

	"github.com/wedge/wedge/harness/internal/lab/docker"
)

var schedulerRoots = map[string]rootFS{
	"slurm":  {"Slurm", "slurmd,slurmctld,slurm-client,munge,procps"},
	"condor": {"HTCondor", "condor,procps"},
}

// SchedulerPackages are Debian's, for slurm or condor.
func SchedulerPackages(scheduler string) []string {
	return strings.Split(schedulerRoots[scheduler].packages, ",")
}

// Scheduler returns Debian 13 with slurm or condor in it, or else the user's own image.
func (s *Store) Scheduler(ctx context.Context, scheduler, own string) (string, error) {
	if own != "" {
		image, err := s.Own(ctx, own)
		return image.Name, err
	}
	root := schedulerRoots[scheduler]
	base, err := s.obtain(ctx, s.debianRecipe(scheduler, root))
	if err != nil || base.Source == Build {
		return base.Name, err
	}
	// Neither has an official image of this release, so the packages are added to Debian's.
	r := recipe{title: "the image of " + root.title, built: builtName(scheduler, "trixie", docker.ImageID(ctx, base.Name), root.packages),
		build: func(ctx context.Context, name string) error {
			return derive(ctx, name, func(container string) error {
				return addPackages(ctx, container, base, SchedulerPackages(scheduler)...)
			})
		}}
	return r.built, s.once(ctx, r)
}

func addPackages(ctx context.Context, container string, base Image, packages ...string) error {
	args := []string{"run", "--name", container, base.Name, "bash", "-c", fixture("images/add-packages.sh"), "add-packages"}
	if err := docker.Command(append(args, packages...)...).Do(ctx); err != nil {
		return fmt.Errorf("adding packages to %s, which needs a route to a Debian mirror: %w", base.Name, err)
	}
	return nil
}
