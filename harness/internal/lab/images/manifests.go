package images

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wedge/wedge/harness/internal/scenario/render"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

const manifestsFile = "manifests.yaml"

// Manifests has each component's default installation, as its authors wrote it, by its name.
type Manifests map[string][]byte

// Manifests renders them from each release's Go module. Those of a checkout were rendered when it was built.
func (s *Store) Manifests(ctx context.Context, v versions.Set) (Manifests, error) {
	all := Manifests{}
	for _, c := range v.Components() {
		text, err := s.manifestsOf(ctx, c, v)
		if err != nil {
			return nil, err
		}
		all[c.Name] = text
	}
	return all, nil
}

func (s *Store) manifestsOf(ctx context.Context, c versions.Component, v versions.Set) ([]byte, error) {
	if c.Fixture != "" {
		return []byte(fixture(c.Fixture)), nil
	}
	hash, isCheckout := c.CheckoutHash(v.Image(c.Name))
	if isCheckout {
		return s.render(ctx, c, checkoutVersion(hash), func() (string, error) {
			return "", fmt.Errorf("%s was built from a folder of source, and its manifests are not in this cache; name that folder with --set %s=FOLDER", v.Image(c.Name), c.Name)
		})
	}
	return s.render(ctx, c, v[c.Name], func() (string, error) { return moduleDir(ctx, c, v[c.Name]) })
}

// render asks for the folder of the component's source only if the cache lacks its manifests.
func (s *Store) render(ctx context.Context, c versions.Component, version string, source func() (string, error)) ([]byte, error) {
	dir, err := s.cached(ctx, "manifests-"+c.Name+"-"+version, func(dir string) error {
		return s.log.Do(fmt.Sprintf("rendering the manifests of %s %s", c.Title, version), func() error {
			module, err := source()
			if err != nil {
				return err
			}
			text, err := render.Kustomize(filepath.Join(module, c.Kustomize))
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, manifestsFile), text, 0o644)
		})
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, manifestsFile))
}
