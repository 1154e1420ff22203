package images

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

const (
	// kindRelease is the one that Wedge links. Its files for nodes are the same as v0.31.0's, which made the default official image.
	kindRelease = "v0.33.0"

	containerdModule = "github.com/containerd/containerd/v2"
	// containerdRelease is the one in the default official image.
	containerdRelease = "v2.2.0"
	// containerdTags leave out the snapshotters that kind does, and two features that its configuration does not use.
	containerdTags = "no_btrfs,no_devmapper,no_zfs,no_rdt,no_tracing"
)

var (
	containerdPrograms = []string{"containerd", "containerd-shim-runc-v2", "ctr"}
	sandboxImage       = regexp.MustCompile(`(?m)^\s*sandbox_image = "(.+)"`)
)

// kindFiles reads the entrypoint, units and configuration of kind's nodes from its Go module.
func kindFiles(ctx context.Context) (files, error) {
	module, err := moduleDir(ctx, versions.Component{Title: "kind", Module: "sigs.k8s.io/kind"}, kindRelease)
	if err != nil {
		return nil, err
	}
	found := files{}
	root := os.DirFS(filepath.Join(module, "images", "base", "files"))
	err = fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// A module keeps no file modes. Scripts get theirs back from their first line.
		text, err := fs.ReadFile(root, path)
		found["/"+path] = file{text: string(text)}
		return err
	})
	return found, err
}

// pauseImage is the name under which kind's containerd looks for it, which need not be kubeadm's.
func pauseImage(ofKind files) (string, error) {
	setting := sandboxImage.FindStringSubmatch(ofKind["/etc/containerd/config.toml"].text)
	if setting == nil {
		return "", fmt.Errorf("the containerd configuration of kind %s names no sandbox_image", kindRelease)
	}
	return setting[1], nil
}

// containerd returns a folder with its programs. They are compiled as components are, so Go's build cache serves both.
func (s *Store) containerd(ctx context.Context) (string, error) {
	return s.cached(ctx, "containerd-"+digest(containerdRelease, containerdTags, s.arch), func(dir string) error {
		return s.log.Do("building containerd "+containerdRelease, func() error {
			var packages []string
			for _, program := range containerdPrograms {
				packages = append(packages, containerdModule+"/cmd/"+program)
			}
			if err := scratchModule(ctx, dir, containerdModule+"@"+containerdRelease, packages...); err != nil {
				return err
			}
			version := "-X " + containerdModule + "/version.Version=" + containerdRelease
			args := append([]string{"-mod=mod", "-tags=" + containerdTags, "-o", dir}, packages...)
			return runCompiler(ctx, goBuild(dir, false, version, args...))
		})
	})
}
