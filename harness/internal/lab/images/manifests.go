package images

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// Manifests are the default installations of the controllers, as their authors wrote them.
type Manifests struct{ Kueue, JobSet []byte }

// Manifests renders them from each release's Go module.
func (s *Store) Manifests(ctx context.Context, v versions.Set) (m Manifests, err error) {
	if m.Kueue, err = s.render(ctx, kueue, v.Kueue); err != nil {
		return m, err
	}
	m.JobSet, err = s.render(ctx, jobSet, v.JobSet)
	return m, err
}

func (s *Store) render(ctx context.Context, p program, version string) ([]byte, error) {
	const name = "manifests.yaml"
	dir, err := s.cached(ctx, "manifests-"+p.name+"-"+version, func(dir string) error {
		if err := need("go", "https://go.dev/dl"); err != nil {
			return err
		}
		return s.log.Do(fmt.Sprintf("rendering the manifests of %s %s", p.title, version), func() error {
			module, err := moduleDir(ctx, p, version)
			if err != nil {
				return err
			}
			options := krusty.MakeDefaultOptions()
			options.Reorder = krusty.ReorderOptionLegacy // namespaces and CRDs first, webhooks last
			objects, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), filepath.Join(module, "config", "default"))
			if err != nil {
				return err
			}
			text, err := objects.AsYaml()
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, name), text, 0o644)
		})
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, name))
}
