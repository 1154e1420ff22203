package images

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/semaphore"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/command"
)

func goCommand(dir string, cgo bool, args ...string) command.Command {
	cmd := command.New(append([]string{"go"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"GOOS=linux", "GOWORK=off", "CGO_ENABLED=0"}
	if cgo {
		cmd.Env[2] = "CGO_ENABLED=1"
	}
	return cmd
}

// goBuild is for a program that is stripped. The compiler makes no debug information, which the linker would drop, and collects
// its garbage less often. Neither changes the code. The standard library keeps its flags, and so its place in Go's cache.
func goBuild(dir string, cgo bool, linkFlags string, args ...string) command.Command {
	flags := []string{"build", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-gcflags=std=", "-ldflags=-s -w " + linkFlags}
	cmd := goCommand(dir, cgo, append(flags, args...)...)
	cmd.Env = append(cmd.Env, "GOGC=400", "GOMEMLIMIT=1GiB")
	return cmd
}

// compiling admits one `go build` at a time. Each uses every core, and two at once would both compile the packages that they share.
var compiling = semaphore.NewWeighted(1)

func runCompiler(ctx context.Context, build command.Command) error {
	if err := compiling.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer compiling.Release(1)
	return build.Do(ctx)
}

// scratchModule makes dir a module that requires one release, so its programs get the dependencies that their authors chose.
// It downloads all that the packages import, which can go on while something else compiles.
func scratchModule(ctx context.Context, dir, release string, packages ...string) error {
	if err := need("go", "https://go.dev/dl, or use --images pull"); err != nil {
		return err
	}
	for _, args := range [][]string{{"mod", "init", "scratch"}, {"get", release}, append([]string{"list", "-mod=mod", "-buildvcs=false", "-deps"}, packages...)} {
		if err := goCommand(dir, false, args...).Do(ctx); err != nil {
			return err
		}
	}
	return nil
}

// releaseRecipe builds a component, unmodified, from its Go module.
func (s *Store) releaseRecipe(c versions.Component, version string) recipe {
	repository := path.Base(c.Image)
	// Any change to this text has every user build the images again.
	inputs := "{" + strings.Join([]string{c.Title, repository, c.Image, c.Module, c.Main, c.Executable, c.CgoLinkFlags}, " ") + "}"
	return recipe{
		title:    c.Title + " " + version,
		official: c.Image + ":" + version,
		built:    builtName(repository, version, inputs, baseRoot.packages),
		build: func(ctx context.Context, name string) error {
			return s.inScratch(name, func(dir string) error { return s.buildRelease(ctx, c, version, name, dir) })
		},
	}
}

func (s *Store) buildRelease(ctx context.Context, c versions.Component, version, name, dir string) error {
	program := filepath.Join(dir, "program")
	if err := compileRelease(ctx, c, version, dir, program); err != nil {
		return err
	}
	return s.loadProgram(ctx, c, program, name)
}

// compileRelease works in the empty folder dir.
func compileRelease(ctx context.Context, c versions.Component, version, dir, program string) error {
	if err := scratchModule(ctx, dir, c.Module+"@"+version, c.Module+c.Main); err != nil {
		return err
	}
	return compileComponent(ctx, c, dir, program, "-mod=mod")
}

func compileComponent(ctx context.Context, c versions.Component, module, program string, flags ...string) error {
	args := append([]string{"-o", program}, flags...)
	return runCompiler(ctx, goBuild(module, c.CgoLinkFlags != "", c.CgoLinkFlags, append(args, c.Module+c.Main)...))
}

// loadProgram gives the engine an image that is laid out as the official one is.
func (s *Store) loadProgram(ctx context.Context, c versions.Component, program, name string) error {
	added := files{c.Executable: {program: program}}
	config := v1.Config{Entrypoint: []string{c.Executable}}
	if c.CgoLinkFlags == "" {
		config.User = "65532:65532"
		return load(ctx, name, "", added, config)
	}
	root, err := s.root(ctx, baseRoot)
	if err != nil {
		return err
	}
	return load(ctx, name, root, added, config)
}

// moduleDir returns the folder of a module's release, which holds its manifests.
func moduleDir(ctx context.Context, c versions.Component, version string) (string, error) {
	if err := need("go", "https://go.dev/dl"); err != nil {
		return "", fmt.Errorf("%s %s is read from its Go module, and %w", c.Title, version, err)
	}
	output, err := goCommand(os.TempDir(), false, "mod", "download", "-json", c.Module+"@"+version).Run(ctx)
	var module struct{ Dir, Error string }
	if json.Unmarshal([]byte(output), &module) == nil && module.Error != "" {
		reason, _, _ := strings.Cut(module.Error, "\n")
		err = fmt.Errorf("%s %s cannot be fetched; check that it is a release: %s", c.Title, version, reason)
	}
	return module.Dir, err
}
