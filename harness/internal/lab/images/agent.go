package images

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/wedge/wedge"
	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/lab/docker"
)

// Agent compiles a lab's agent from the source that Wedge carries, and returns its folder.
// With GPUs it needs cgo, and comes with the fake NVML; without, it is static and runs in any image.
func (s *Store) Agent(ctx context.Context, withGPUs bool) (string, error) {
	name := "agent-" + digest(contents(wedge.AgentSources, "."), runtime.GOARCH, strconv.FormatBool(withGPUs))
	return s.cached(ctx, name, func(dir string) error {
		if runtime.GOOS != "linux" && withGPUs {
			return errors.New("labs start only on a Linux host")
		}
		return s.log.Do("building the node agent", func() error {
			lib := filepath.Join(dir, "lib")
			err := os.Mkdir(lib, 0o755)
			if err == nil && withGPUs {
				err = fakegpu.BuildLibrary(ctx, lib)
			}
			if err != nil {
				return err
			}
			return compile(ctx, wedge.AgentSources, "wedge-agent", withGPUs, dir)
		})
	})
}

// NodeAgent compiles the agent for a user's own nodes, and returns its path.
// With GPUs it needs cgo, and loads the node's NVML; without, it is static.
func (s *Store) NodeAgent(ctx context.Context, withGPUs bool) (string, error) {
	const program = "wedge-node-agent"
	name := "node-agent-" + digest(contents(wedge.AgentSources, "."), runtime.GOARCH, strconv.FormatBool(withGPUs))
	dir, err := s.cached(ctx, name, func(dir string) error {
		if runtime.GOOS != "linux" && withGPUs {
			return errors.New("an agent that reads GPUs is built only on a Linux host")
		}
		return s.log.Do("building the node agent", func() error { return compile(ctx, wedge.AgentSources, program, withGPUs, dir) })
	})
	return filepath.Join(dir, "bin", program), err
}

// compile writes dir/bin/program, with no path of this host in it.
func compile(ctx context.Context, sources fs.FS, program string, cgo bool, dir string) error {
	source := filepath.Join(dir, "source")
	err := cmp.Or(need("go", "https://go.dev/dl"), os.CopyFS(source, sources))
	if err == nil {
		err = goCommand(source, cgo, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w",
			"-o", filepath.Join(dir, "bin", program), "./harness/cmd/"+program).Do(ctx)
	}
	return errors.Join(err, os.RemoveAll(source))
}

// tools lays the agent over Debian, whichever source that came from.
func (s *Store) tools(ctx context.Context, debian Image, agentDir string) (Image, error) {
	script := fixture("images/add-packages.sh")
	added := files{
		"/usr/local/bin/wedge-agent":      {program: filepath.Join(agentDir, "bin", "wedge-agent")},
		"/usr/local/bin/nvidia-smi":       {link: "wedge-agent"},
		"/usr/lib/" + fakegpu.LibraryName: {program: filepath.Join(agentDir, "lib", fakegpu.LibraryName)},
	}
	r := recipe{
		title: "the workloads' image",
		built: builtName("tools", "trixie", docker.ImageID(ctx, debian.Name), filepath.Base(agentDir), script),
		build: func(ctx context.Context, name string) error {
			return derive(ctx, name, func(container string) error {
				if err := addPackages(ctx, container, debian, "fuse3", "bindfs"); err != nil {
					return err
				}
				copyIn := docker.Command("cp", "-", container+":/")
				copyIn.Stdin = stream(added.write)
				return copyIn.Do(ctx)
			}, `CMD ["bash"]`)
		},
	}
	return Image{Name: r.built, Source: debian.Source}, s.once(ctx, r)
}
