package images

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/wedge/wedge/harness/internal/lab/docker"
)

// pinned has the digests of official images whose tags are known to move: kind publishes a tag again with each of its releases.
var pinned = map[string]string{
	"docker.io/kindest/node:v1.34.3": "sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48", // kind v0.31.0's
}

// silence matches Go's errors of DNS, connections and time-outs, which the engine passes on.
var silence = regexp.MustCompile(`(?i)\bdial (?:tcp|udp)|no such host|i/o timeout|TLS handshake timeout|Client\.Timeout exceeded|context deadline exceeded`)

// errNoRegistry is the one failure of a pull after which Auto builds. Building would only hide any other.
var errNoRegistry = errors.New("no registry answers")

func (s *Store) mirrored(name string) string {
	if s.registry == "" {
		return name
	}
	_, path, _ := strings.Cut(name, "/")
	return strings.TrimSuffix(s.registry, "/") + "/" + path
}

// pull gives the engine an image of that name. A mirror's names are not pinned, since a copy can have another digest.
func (s *Store) pull(ctx context.Context, name string) error {
	return s.log.Do("pulling "+name, func() error {
		digest, isPinned := pinned[name]
		if !isPinned {
			return docker.Command("pull", "--quiet", name).Do(ctx)
		}
		repository, _, _ := strings.Cut(name, ":")
		exact := repository + "@" + digest
		if err := docker.Command("pull", "--quiet", exact).Do(ctx); err != nil {
			return err
		}
		return docker.Command("tag", exact, name).Do(ctx)
	})
}

// pullIfReachable returns errNoRegistry if this pull, or an earlier one, got no answer.
func (s *Store) pullIfReachable(ctx context.Context, name string) error {
	if s.unreachable.Load() {
		return errNoRegistry
	}
	err := s.pull(ctx, name)
	if err == nil || ctx.Err() != nil {
		return err
	}
	if !silence.MatchString(err.Error()) {
		return fmt.Errorf("%w\nCheck the version and the engine, or use --images build", err)
	}
	if s.unreachable.CompareAndSwap(false, true) {
		s.log.Say(fmt.Sprintf("%v, so the images are built from packages (once: they are cached). The pull said: %v", errNoRegistry, err))
	}
	return errNoRegistry
}
