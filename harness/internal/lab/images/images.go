// Package images gets what a lab runs: the official images from their
// registries, or equivalents built from packages. Either way they end up in
// the engine, and a lab cannot tell them apart.
package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	reference "github.com/google/go-containerregistry/pkg/name"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/home"
	"github.com/wedge/wedge/harness/internal/util/progress"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// Source is where images come from.
type Source string

// The values of --images.
const (
	Auto  Source = "auto"
	Pull  Source = "pull"
	Build Source = "build"
)

// ParseSource reads a value of --images. Empty is Auto.
func ParseSource(value string) (Source, error) {
	if valid := []string{string(Auto), string(Pull), string(Build)}; value != "" && !slices.Contains(valid, value) {
		return "", suggest.Unknown("source of images", value, valid)
	}
	return cmp.Or(Source(value), Auto), nil
}

// Set is everything that one lab needs.
type Set struct {
	Node Image
	// Components are by name.
	Components map[string]Image
	// Tools is the image of the built-in workloads: Debian with Wedge's agent.
	Tools Image
	// AgentDir holds bin/wedge-agent and lib/libnvidia-ml.so.1, for the nodes.
	AgentDir string
}

// Names returns the name of each image, under the key that reports use.
func (s Set) Names() map[string]string {
	names := map[string]string{"node": s.Node.Name, "tools": s.Tools.Name}
	for component, image := range s.Components {
		names[component] = image.Name
	}
	return names
}

// An Image is in the engine.
type Image struct {
	Name string
	// Source is Pull or Build, or empty for a user's own image, whose content ID then tells.
	Source Source
	ID     string `json:",omitempty"`
}

// A recipe gives the two ways to one image.
type recipe struct {
	title    string
	official string
	// built is the name that build gives it, with a hash of all that goes in.
	built string
	build func(ctx context.Context, name string) error
}

// A Store caches by content, in the engine and in Wedge's home.
type Store struct {
	dir    string
	source Source
	log    *progress.Log
	// registry, if set, stands in for each official image's registry.
	registry string
	// unreachable is set once a pull has got no answer.
	unreachable atomic.Bool
	// prebuilt is the folder of a release's own programs and manifests, and arch the architecture of the agents.
	prebuilt, arch string

	mu sync.Mutex
	// usedImages and usedFolders are what it has been asked for.
	usedImages, usedFolders []string
	// turns has this run's own lock for each piece of work.
	turns map[string]*semaphore.Weighted
}

// Used lists the images and the cached folders that this store has been asked for.
func (s *Store) Used() (images, folders []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(s.usedImages))), slices.Compact(slices.Sorted(slices.Values(s.usedFolders)))
}

func (s *Store) noteImage(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usedImages = append(s.usedImages, name)
}

func (s *Store) noteFolder(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usedFolders = append(s.usedFolders, dir)
}

// Open returns the store. $WEDGE_REGISTRY names a mirror to pull from.
func Open(source Source, log *progress.Log) (*Store, error) {
	dir, err := home.Dir("cache")
	return &Store{dir: dir, source: source, log: log, registry: os.Getenv("WEDGE_REGISTRY"), prebuilt: besideProgram(), arch: runtime.GOARCH}, err
}

// Get makes sure that the engine has every image for these versions. It gets them side by side, so that downloads overlap compiles.
func (s *Store) Get(ctx context.Context, v versions.Set) (Set, error) {
	var set Set
	var debian Image
	components := v.Components()
	images := make([]Image, len(components))
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		set.AgentDir, err = s.Agent(groupCtx, true)
		return err
	})
	group.Go(func() (err error) {
		debian, err = s.get(groupCtx, s.debianRecipe("debian", baseRoot))
		return err
	})
	group.Go(func() (err error) {
		set.Node, err = s.get(groupCtx, s.nodeRecipe(v[versions.Kubernetes]))
		return err
	})
	for i, c := range components {
		group.Go(func() (err error) {
			images[i], err = s.Component(groupCtx, c, v)
			return err
		})
	}
	err := group.Wait()
	if err != nil {
		return set, err
	}
	set.Components = map[string]Image{}
	for i, c := range components {
		set.Components[c.Name] = images[i]
	}
	set.Tools, err = s.tools(ctx, debian, set.AgentDir)
	return set, err
}

// Component returns the user's own image of it, or else that of its release.
func (s *Store) Component(ctx context.Context, c versions.Component, v versions.Set) (Image, error) {
	own := v.Image(c.Name)
	if own == "" {
		return s.get(ctx, s.releaseRecipe(c, v[c.Name]))
	}
	_, isCheckout := c.CheckoutHash(own)
	if isCheckout && docker.ImageID(ctx, own) == "" {
		return Image{}, fmt.Errorf("the engine has no image %s, which was built from a folder of source; name that folder with --set %s=FOLDER", own, c.Name)
	}
	return s.Own(ctx, own)
}

func (s *Store) get(ctx context.Context, r recipe) (Image, error) {
	image, err := s.obtain(ctx, r)
	if err != nil {
		return image, fmt.Errorf("getting %s: %w", r.title, err)
	}
	return image, nil
}

// Official names the published images of these releases.
func Official(v versions.Set) Set {
	var s Store
	set := Set{Node: Image{Name: s.nodeRecipe(v[versions.Kubernetes]).official}, Components: map[string]Image{}}
	for _, c := range v.Components() {
		set.Components[c.Name] = Image{Name: s.releaseRecipe(c, v[c.Name]).official}
	}
	return set
}

// Own returns an image that the user named: the engine's, or else pulled.
func (s *Store) Own(ctx context.Context, name string) (Image, error) {
	if _, err := reference.ParseReference(name); err != nil || strings.HasPrefix(name, "-") {
		return Image{}, fmt.Errorf("%q is not the name of an image", name)
	}
	if docker.ImageID(ctx, name) == "" {
		if err := s.log.Do("pulling "+name, func() error { return docker.Command("pull", "--quiet", name).Do(ctx) }); err != nil {
			return Image{}, fmt.Errorf("the engine has no image %s; build it there, or correct the name: %w", name, err)
		}
	}
	return Image{Name: name, ID: docker.ImageID(ctx, name)}, nil
}

func (s *Store) obtain(ctx context.Context, r recipe) (image Image, err error) {
	defer func() { s.noteImage(image.Name) }()
	image, err = s.substitute(ctx, r.official)
	if err != nil || image.Name != "" {
		return image, err
	}
	pulled := Image{Name: s.mirrored(r.official), Source: Pull}
	built := Image{Name: r.built, Source: Build}
	switch {
	case s.source != Build && docker.ImageID(ctx, pulled.Name) != "":
		return pulled, nil
	case s.source != Pull && docker.ImageID(ctx, built.Name) != "":
		return built, nil
	case s.source == Pull:
		return pulled, s.pull(ctx, pulled.Name)
	case s.source != Build:
		if err := s.pullIfReachable(ctx, pulled.Name); !errors.Is(err, errNoRegistry) {
			return pulled, err
		}
	}
	return built, s.once(ctx, r)
}

// once builds an image unless the engine has it, or gets it from another run that is building it.
func (s *Store) once(ctx context.Context, r recipe) error {
	s.noteImage(r.built)
	return s.locked(ctx, r.built, func() error {
		if docker.ImageID(ctx, r.built) != "" {
			return nil
		}
		return s.log.Do("building "+r.title, func() error { return r.build(ctx, r.built) })
	})
}
