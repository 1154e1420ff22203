package images

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wedge/wedge"
	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/home"
)

// Unpacker compiles wedge-unpack, and returns its path.
func (s *Store) Unpacker(ctx context.Context) (string, error) {
	const program = "wedge-unpack"
	dir, err := s.cached(ctx, "unpack-"+digest(contents(wedge.AgentSources, "harness/cmd/"+program), s.arch), func(dir string) error {
		return s.log.Do("building the bundle's unpacker", func() error {
			return s.compile(ctx, program, false, dir)
		})
	})
	return filepath.Join(dir, "bin", program), err
}

// Cached returns a folder that fill has filled for these inputs, now or earlier.
func (s *Store) Cached(ctx context.Context, title string, inputs []string, fill func(dir string) error) (string, error) {
	return s.cached(ctx, "bundle-"+digest(inputs...), func(dir string) error {
		return s.log.Do(title, func() error { return fill(dir) })
	})
}

// A Substitute takes the place of an official image.
type Substitute struct {
	Official string
	Image    string
	// IfPresent leaves the official image in use, unless the engine has this one. Otherwise this one is pulled.
	IfPresent bool
}

const substitutesFile = "substitutes.json"

// UseSubstitutes sets them for every lab of this WEDGE_HOME. The first that applies to an image wins.
func UseSubstitutes(substitutes []Substitute) error {
	dir, err := home.Dir("cache")
	if err != nil {
		return err
	}
	text, err := json.Marshal(substitutes)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, substitutesFile), text, 0o644)
}

// substitute returns an image with no name if there is none for the official one.
func (s *Store) substitute(ctx context.Context, official string) (Image, error) {
	text, err := os.ReadFile(filepath.Join(s.dir, substitutesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Image{}, nil
	}
	var substitutes []Substitute
	if err := errors.Join(err, json.Unmarshal(text, &substitutes)); err != nil {
		return Image{}, err
	}
	for _, substitute := range substitutes {
		if substitute.Official != official || substitute.IfPresent && docker.ImageID(ctx, substitute.Image) == "" {
			continue
		}
		if substitute.IfPresent && strings.HasPrefix(substitute.Image, versions.BuiltDomain) {
			return Image{Name: substitute.Image, Source: Build}, nil
		}
		return s.Own(ctx, substitute.Image)
	}
	return Image{}, nil
}
