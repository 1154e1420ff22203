// Package render turns kustomize folders and Helm charts into plain manifests.
package render

import (
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// Kustomize does as `kustomize build` does.
func Kustomize(folder string) ([]byte, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // unless the folder chooses: namespaces and CRDs first, webhooks last
	objects, err := krusty.MakeKustomizer(options).Run(withoutCommonLabels{filesys.MakeFsOnDisk()}, folder)
	if err != nil {
		return nil, err
	}
	return objects.AsYaml()
}

// withoutCommonLabels gives kustomize that key in its newer form. JobSet has
// the older, of which kustomize would warn on our standard error.
type withoutCommonLabels struct{ filesys.FileSystem }

//nolint:staticcheck // it is here to read the deprecated key
func (f withoutCommonLabels) ReadFile(path string) ([]byte, error) {
	text, err := f.FileSystem.ReadFile(path)
	if err != nil || !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		return text, err
	}
	var kustomization types.Kustomization
	if err := kustomization.Unmarshal(text); err != nil || kustomization.CommonLabels == nil {
		return text, nil //nolint:nilerr // kustomize reports it, where it would take an error from here for a missing file
	}
	kustomization.Labels = append(kustomization.Labels, types.Label{Pairs: kustomization.CommonLabels, IncludeSelectors: true})
	kustomization.CommonLabels = nil
	return yaml.Marshal(kustomization)
}
