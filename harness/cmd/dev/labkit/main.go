// Command labkit gathers what labs need, for a host that cannot fetch or compile: `make guest` gives it to its guest.
//
// It writes the names of the images to DIR/images.txt, and the files of $WEDGE_HOME/cache that labs read to DIR/cache.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: labkit auto|pull|build DIR")
		os.Exit(2)
	}
	if err := gather(context.Background(), os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}

func gather(ctx context.Context, from, dir string) error {
	source, sourceErr := images.ParseSource(from)
	kind, kindErr := scenario.NewKindLab(1, nil)
	_, engineErr := docker.Find(ctx)
	store, storeErr := images.Open(source, progress.New(os.Stderr))
	if err := errors.Join(sourceErr, kindErr, engineErr, storeErr); err != nil {
		return err
	}
	set, setErr := store.Get(ctx, kind.Versions)
	_, manifestErr := store.Manifests(ctx, kind.Versions)
	_, agentErr := store.Agent(ctx, false)
	_, slurmErr := store.Scheduler(ctx, "slurm", "")
	err := errors.Join(setErr, manifestErr, agentErr, slurmErr)
	if err == nil {
		_, _, err = store.NodeArchives(ctx, set, kind.Versions)
	}
	names, folders := store.Used()
	for _, folder := range folders {
		// Only a build reads a root file system, or containerd's programs.
		name := filepath.Base(folder)
		if err == nil && !strings.HasPrefix(name, "root-") && !strings.HasPrefix(name, "containerd-") {
			err = os.CopyFS(filepath.Join(dir, "cache", name), os.DirFS(folder))
		}
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "images.txt"), []byte(strings.Join(names, "\n")+"\n"), 0o644)
}
