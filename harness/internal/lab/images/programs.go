package images

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/wedge/wedge/harness/internal/util/command"
)

// A program is a component that is built, unmodified, from its Go module.
type program struct {
	title, name      string
	official         string
	module, mainPath string
	// path is where the official image has it.
	path string
	// cgoLinkFlags is set for a program that needs cgo, and so a C library under it.
	cgoLinkFlags string
}

var (
	kueue = program{title: "Kueue", name: "kueue", official: "registry.k8s.io/kueue/kueue",
		module: "sigs.k8s.io/kueue", mainPath: "/cmd/kueue", path: "/manager"}
	jobSet = program{title: "JobSet", name: "jobset", official: "registry.k8s.io/jobset/jobset",
		module: "sigs.k8s.io/jobset", path: "/manager"}
	devicePlugin = program{title: "NVIDIA's device plugin", name: "k8s-device-plugin", official: "nvcr.io/nvidia/k8s-device-plugin",
		module: "github.com/NVIDIA/k8s-device-plugin", mainPath: "/cmd/nvidia-device-plugin", path: "/usr/bin/nvidia-device-plugin",
		cgoLinkFlags: "-extldflags=-Wl,--export-dynamic,--unresolved-symbols=ignore-in-object-files"}
)

func goCommand(dir string, cgo bool, args ...string) command.Command {
	cmd := command.New(append([]string{"go"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"GOOS=linux", "GOWORK=off", "CGO_ENABLED=0"}
	if cgo {
		cmd.Env[2] = "CGO_ENABLED=1"
	}
	return cmd
}

func (s *Store) programRecipe(p program, version string) recipe {
	return recipe{
		title:    p.title + " " + version,
		official: p.official + ":" + version,
		built:    builtName(p.name, version, fmt.Sprint(p), baseRoot.packages),
		build: func(ctx context.Context, name string) error {
			return s.inScratch(name, func(dir string) error { return s.buildProgram(ctx, p, version, name, dir) })
		},
	}
}

// buildProgram uses a scratch module, so the program gets the dependencies that its authors chose.
func (s *Store) buildProgram(ctx context.Context, p program, version, name, dir string) (err error) {
	cgo := p.cgoLinkFlags != ""
	for _, args := range [][]string{
		{"mod", "init", "scratch"},
		{"get", p.module + "@" + version},
		{"build", "-mod=mod", "-ldflags=-s -w " + p.cgoLinkFlags, "-o", "program", p.module + p.mainPath},
	} {
		if err := goCommand(dir, cgo, args...).Do(ctx); err != nil {
			return err
		}
	}
	root, config := "", v1.Config{Entrypoint: []string{p.path}, User: "65532:65532"}
	if cgo {
		config.User = ""
		if root, err = s.root(ctx, baseRoot); err != nil {
			return err
		}
	}
	return load(ctx, name, root, files{p.path: {program: filepath.Join(dir, "program")}}, config)
}

// moduleDir returns the folder of a module's release, which holds its manifests.
func moduleDir(ctx context.Context, p program, version string) (string, error) {
	output, err := goCommand(os.TempDir(), false, "mod", "download", "-json", p.module+"@"+version).Run(ctx)
	var module struct{ Dir, Error string }
	if json.Unmarshal([]byte(output), &module) == nil && module.Error != "" {
		reason, _, _ := strings.Cut(module.Error, "\n")
		err = fmt.Errorf("%s %s cannot be fetched; check that it is a release: %s", p.title, version, reason)
	}
	return module.Dir, err
}
