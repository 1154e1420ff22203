package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wedge/wedge/harness/internal/scenario/render"
)

// kustomized is the file with a kustomize folder's result, in a copy of the scenario.
const kustomized = "kustomized.yaml"

// folder reads a folder once. What read returns is also what Export writes in its place.
func (f *files) folder(reference string, read func(path string) (render.Files, error)) (render.Files, error) {
	if f.folders[reference] != nil {
		return f.folders[reference], nil
	}
	if err := f.admit(reference); err != nil {
		return nil, err
	}
	path := f.resolve(reference)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, f.missing(reference, path)
	}
	content, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.folders[reference] = content
	return content, nil
}

// chart unpacks an archive too, so that a bundle's search for secrets sees into its copy.
func (f *files) chart(reference string) (render.Files, error) {
	return f.folder(reference, render.ReadChart)
}

// kustomize keeps only the result, since the folder's bases may lie anywhere.
func (f *files) kustomize(reference string) (string, error) {
	content, err := f.folder(reference, func(path string) (render.Files, error) {
		manifests, err := f.buildKustomization(path)
		if err != nil {
			return nil, err
		}
		return render.Files{"kustomization.yaml": []byte("resources: [" + kustomized + "]\n"), kustomized: manifests}, checkManifests(manifests)
	})
	return string(content[kustomized]), err
}

// buildKustomization never runs kustomize on a bundle's folder, which could have it read any file or URL.
func (f *files) buildKustomization(path string) ([]byte, error) {
	if f.confined {
		return os.ReadFile(filepath.Join(path, kustomized))
	}
	return render.Kustomize(path)
}

func writeFolder(dir string, content render.Files) error {
	for name, text := range content {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
