package lab

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/util/await"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

// RemoveAbandoned removes the labs and builds that killed runs left, and kept labs that have stopped.
func RemoveAbandoned(ctx context.Context, log *progress.Log) error {
	records, err := Records()
	err = errors.Join(err, images.RemoveAbandonedBuilds(ctx))
	for _, r := range records {
		switch {
		case !r.Claim():
		case r.Kept && r.Running(ctx), ctx.Err() != nil:
			err = errors.Join(err, r.Unclaim())
		default:
			err = errors.Join(err, log.Do("removing the abandoned lab "+r.Name, func() error { return r.Remove(ctx) }))
		}
	}
	return err
}

// Remove deletes a claimed lab. The record goes last, so that a failure can be tried again.
func (r *Record) Remove(ctx context.Context) error {
	if r.Starting {
		if err := r.awaitCreations(ctx); err != nil {
			return err
		}
	}
	if err := r.RemoveContainers(ctx); err != nil {
		return err
	}
	for _, kind := range []string{"network", "volume"} {
		found, err := docker.List(ctx, kind, "ls", "--quiet", "--filter", "label="+Label+"="+r.Name)
		if err == nil && len(found) > 0 {
			err = docker.Command(append([]string{kind, "rm"}, found...)...).Do(ctx)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(r.dir), r.Unclaim())
}

// RemoveContainers stops the lab at once.
func (r *Record) RemoveContainers(ctx context.Context) error {
	for _, label := range []string{kindClusterLabel, Label} {
		containers, err := docker.List(ctx, "ps", "--all", "--quiet", "--filter", "label="+label+"="+r.Name)
		if err == nil && len(containers) > 0 {
			err = docker.Command(append([]string{"rm", "--force", "--volumes"}, containers...)...).Do(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitCreations waits for containers that were asked for by a run that is gone. The engine finishes them all the same,
// and for seconds does not list them; but it has taken their names, so a name that we can take is proof that none is coming.
func (r *Record) awaitCreations(ctx context.Context) error {
	return await.Until(ctx, cleanUpTime, "the engine to finish the containers of "+r.Name, func(ctx context.Context) error {
		_ = r.RemoveContainers(ctx) // Remove tries again, and reports
		for _, name := range append(r.WorkerNames(), r.ControlPlane()) {
			err := docker.Command("create", "--pull", "never", "--name", name, "--label", Label+"="+r.Name, "--network", "none", r.Images.Tools.Name).Do(ctx)
			if err != nil && strings.Contains(err.Error(), "already in use") {
				return err
			}
		}
		return nil
	})
}
