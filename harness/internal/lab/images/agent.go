package images

import (
	"context"
	"errors"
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
	return s.cached(ctx, s.agentFolder("agent", withGPUs), func(dir string) error {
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
			return s.compile(ctx, "wedge-agent", withGPUs, dir)
		})
	})
}

// NodeAgent compiles the agent for a user's own nodes, and returns its path.
// With GPUs it needs cgo, and loads the node's NVML; without, it is static.
func (s *Store) NodeAgent(ctx context.Context, withGPUs bool) (string, error) {
	const program = "wedge-node-agent"
	dir, err := s.cached(ctx, s.agentFolder("node-agent", withGPUs), func(dir string) error {
		if runtime.GOOS != "linux" && withGPUs {
			return errors.New("an agent that reads GPUs is built only on a Linux host")
		}
		return s.log.Do("building the node agent", func() error { return s.compile(ctx, program, withGPUs, dir) })
	})
	return filepath.Join(dir, "bin", program), err
}

func (s *Store) agentFolder(kind string, withGPUs bool) string {
	return kind + "-" + digest(contents(wedge.AgentSources, "."), s.arch, strconv.FormatBool(withGPUs))
}

// compile writes dir/bin/program, with no path of this host in it.
func (s *Store) compile(ctx context.Context, program string, cgo bool, dir string) error {
	if err := need("go", "https://go.dev/dl, or use a release archive with its folder prebuilt/ beside the program"); err != nil {
		return err
	}
	source := filepath.Join(dir, "source")
	if err := os.CopyFS(source, wedge.AgentSources); err != nil {
		return err
	}
	build := goBuild(source, cgo, "", "-trimpath", "-o", filepath.Join(dir, "bin", program), "./harness/cmd/"+program)
	build.Env = append(build.Env, "GOARCH="+s.arch)
	return errors.Join(runCompiler(ctx, build), os.RemoveAll(source))
}

// CheckGo tells whether the go on PATH is new enough for the agents, or can fetch a toolchain that is.
func CheckGo(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "wedge-go-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	module, _ := wedge.AgentSources.ReadFile("go.mod") // embedded
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), module, 0o644); err != nil {
		return err
	}
	// Unlike `go version`, this reads go.mod even with GOTOOLCHAIN=local.
	return goCommand(dir, false, "list", "-m").Do(ctx)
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
			return extend(ctx, name, debian, []string{"fuse3", "bindfs"}, added)
		},
	}
	return Image{Name: r.built, Source: debian.Source}, s.once(ctx, r)
}
