package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

const freshTarget = 12 * time.Minute

// fresh times `make scenario` in a new clone, with no Go cache, no module and no image. Its progress says where the time goes.
func (b *bench) fresh(ctx context.Context) (err error) {
	if err := removeBuiltImages(ctx); err != nil {
		return err
	}
	machine, err := os.MkdirTemp(b.home, "fresh-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(machine)) }()
	out, err := filepath.Abs(filepath.Join(outFolder, "fresh"))
	if err != nil {
		return err
	}
	if err := command.New("git", "clone", "--quiet", ".", filepath.Join(machine, "clone")).Do(ctx); err != nil {
		return err
	}
	start := time.Now()
	if err := makeOn(ctx, machine, "build"); err != nil {
		return err
	}
	compiled := time.Since(start).Round(time.Second)
	if err := makeOn(ctx, machine, "scenario", "IMAGES=build", "ARGS=--out "+command.Quote([]string{out})); err != nil {
		return err
	}
	took := time.Since(start).Round(time.Second)
	fmt.Printf("make scenario on a fresh machine: %s, of which %s to compile Wedge; target %s %s\n", took, compiled, freshTarget, standing(took <= freshTarget))
	return nil
}

// makeOn keeps all caches in the folder machine, and shows the progress.
func makeOn(ctx context.Context, machine string, args ...string) error {
	cmd := command.New(append([]string{"make"}, args...)...)
	cmd.Dir = filepath.Join(machine, "clone")
	cmd.Env = []string{
		"WEDGE_HOME=" + filepath.Join(machine, "home"),
		"GOCACHE=" + filepath.Join(machine, "go-build"),
		"GOMODCACHE=" + filepath.Join(machine, "modules"),
		"GOFLAGS=-modcacherw", // so that the folder can be removed
		"MAKEFLAGS=",
	}
	process := cmd.Prepare(ctx)
	process.Stderr = os.Stderr
	if err := process.Run(); err != nil {
		return fmt.Errorf("`%s` in a new clone: %w", command.Quote(cmd.Args), err)
	}
	return nil
}

// removeBuiltImages takes from the engine only the images that the timed run builds again.
func removeBuiltImages(ctx context.Context) error {
	doc, err := scenario.Load(fuseScenario)
	if err != nil {
		return err
	}
	store, err := images.Open(images.Build, progress.New(os.Stderr))
	if err != nil {
		return err
	}
	if _, err := store.Get(ctx, doc.Spec.Lab.Kind.Versions); err != nil {
		return err
	}
	names, _ := store.Used()
	return docker.Command(append([]string{"rmi"}, names...)...).Do(ctx)
}
