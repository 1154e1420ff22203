// Package docker finds a Docker engine and drives it through the docker
// client, as kind does, so that both see the same engine and credentials.
package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// Where hack/engine.sh puts the private engine.
const (
	privateSocket   = "/run/wedge-engine/docker.sock"
	privatePrograms = "/var/lib/wedge-engine/programs/usr/bin"
	addressLabel    = "wedge.address="
)

const answerTime = 20 * time.Second

// finding keeps one call of Find from judging by an environment that another is changing.
var finding sync.Mutex

// Info is what an engine says of itself.
type Info struct {
	ID            string
	ServerVersion string
	CgroupVersion string
	DockerRootDir string
	NCPU          int
	MemTotal      int64
	Labels        []string
}

// Find returns the user's engine or, if that does not answer, the private one.
// kind's library reads the environment, so Find sets DOCKER_HOST in this process.
func Find(ctx context.Context) (Info, error) {
	finding.Lock()
	defer finding.Unlock()
	if _, err := exec.LookPath("docker"); err != nil {
		if err := os.Setenv("PATH", os.Getenv("PATH")+":"+privatePrograms); err != nil {
			return Info{}, err
		}
	}
	info, err := ask(ctx)
	if err == nil {
		return info, nil
	}
	if _, missing := os.Stat(privateSocket); missing == nil && os.Getenv("DOCKER_HOST") == "" {
		if info, err := ask(ctx, "--host", "unix://"+privateSocket); err == nil {
			return info, os.Setenv("DOCKER_HOST", "unix://"+privateSocket)
		}
	}
	return Info{}, fmt.Errorf("no Docker engine answers. Install and start Docker Engine, and join the docker group; "+
		"or, as root on Debian, run `make engine`.\n%w", err)
}

func ask(ctx context.Context, flags ...string) (Info, error) {
	ctx, cancel := context.WithTimeout(ctx, timescale.Of(answerTime))
	defer cancel()
	output, err := Command(append(flags, "info", "--format", "{{json .}}")...).Run(ctx)
	var reply struct {
		Info
		ServerErrors []string
	}
	// Some clients exit 0 with no engine, and say so only here.
	if json.Unmarshal([]byte(output), &reply) == nil && len(reply.ServerErrors) > 0 {
		return Info{}, errors.New(strings.Join(reply.ServerErrors, "; "))
	}
	if err == nil && reply.ServerVersion == "" {
		err = errors.New("`docker info` names no server")
	}
	return reply.Info, err
}

// Address is where the host reaches a port that a container publishes.
func (i Info) Address() string {
	for _, label := range i.Labels {
		if address, ok := strings.CutPrefix(label, addressLabel); ok {
			return address
		}
	}
	return "127.0.0.1"
}

// Private tells whether this is the engine that `make engine` started.
func (i Info) Private() bool { return i.Address() != "127.0.0.1" }

// Client is how a user's shell reaches this engine.
func (i Info) Client() string {
	if i.Private() {
		return "docker --host unix://" + privateSocket
	}
	return "docker"
}

// Command returns a call of the docker client.
func Command(args ...string) command.Command {
	return command.New(append([]string{"docker"}, args...)...)
}

// Exec returns a command that runs in a container.
func Exec(container string, args ...string) command.Command {
	return Command(append([]string{"exec", "--interactive", container}, args...)...)
}

// ImageID returns the id of an image in the engine, or "" if it has none of that name.
func ImageID(ctx context.Context, name string) string {
	id, err := Command("image", "inspect", "--format", "{{.Id}}", name).Run(ctx)
	if err != nil {
		return ""
	}
	return id
}

// List runs a docker command that prints one name to a line.
func List(ctx context.Context, args ...string) ([]string, error) {
	output, err := Command(args...).Run(ctx)
	return strings.Fields(output), err
}

// Ping tells whether the engine that Find found still answers. It is patient, since a busy engine is not a dead one.
func Ping(ctx context.Context) error {
	patience := timescale.Of(3 * answerTime)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %s", patience))
	defer cancel()
	return Command("version", "--format", "{{.Server.Version}}").Do(ctx)
}

// Runs tells whether there is a running container of that name.
func Runs(ctx context.Context, name string) bool {
	running, err := Command("container", "inspect", "--format", "{{.State.Running}}", name).Run(ctx)
	return err == nil && running == "true"
}
