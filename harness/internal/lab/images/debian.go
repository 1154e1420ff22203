package images

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// Debian is the official image under the workloads, Slurm and HTCondor.
const Debian = "docker.io/library/debian:trixie-slim"

// A rootFS is Debian with some packages added.
type rootFS struct{ title, packages string }

var (
	// baseRoot lies under the workloads, the device plugin and the control plane, so a node stores it once.
	baseRoot = rootFS{"Debian 13", "fuse3,bindfs,iptables,conntrack"}
	// nodeRoot has the packages of kind's base image but those for NFS and iSCSI, and Debian's runc and CNI plugins.
	nodeRoot = rootFS{"a node's Debian 12", "systemd,conntrack,iptables,nftables,iproute2,ethtool,kmod,pigz,fuse-overlayfs," +
		"e2fsprogs,ca-certificates,curl,jq,procps,runc,containernetworking-plugins"}
	etcdRoot = rootFS{"etcd", "etcd-server"}
)

func need(program, from string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s is not installed: get it from %s", program, from)
	}
	return nil
}

// root returns the file system as a tar file.
func (s *Store) root(ctx context.Context, r rootFS) (string, error) {
	dir, err := s.cached(ctx, "root-"+digest(r.packages), func(dir string) error {
		if err := need("mmdebstrap", "Debian's package of that name, or use --images pull"); err != nil {
			return err
		}
		variant := "apt"
		if r == etcdRoot {
			variant = "extract" // the package and its libraries, with nothing set up
		}
		suite := "trixie"
		if r == nodeRoot {
			suite = "bookworm" // as in the default official image, whose tools and C library are all that Wedge may rely on
		}
		return s.log.Do("fetching the packages of "+r.title, func() error {
			return command.New("mmdebstrap", "--variant="+variant, "--include="+r.packages,
				"--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-include=/usr/share/doc/*/copyright",
				"--dpkgopt=path-exclude=/usr/share/man/*", "--dpkgopt=path-exclude=/usr/share/locale/*",
				suite, filepath.Join(dir, "root.tar")).Do(ctx)
		})
	})
	return filepath.Join(dir, "root.tar"), err
}

// debianRecipe builds Debian with the packages of r. Pulled, it has none of them.
func (s *Store) debianRecipe(name string, r rootFS) recipe {
	return recipe{
		title:    r.title,
		official: Debian,
		built:    builtName(name, "trixie", r.packages),
		build: func(ctx context.Context, name string) error {
			root, err := s.root(ctx, r)
			if err != nil {
				return err
			}
			return load(ctx, name, root, nil, v1.Config{Cmd: []string{"bash"}})
		},
	}
}

// recipeRevision is an input of every image. Raise it when Go code here changes what a build yields.
const recipeRevision = "1"

func builtName(what, version string, inputs ...string) string {
	return fmt.Sprintf(versions.BuiltDomain+"%s:%s-%s", what, strings.ReplaceAll(version, "+", "-"), digest(append(inputs, recipeRevision)...))
}
