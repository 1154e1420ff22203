package images

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/wedge/wedge/harness/internal/lab/docker"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

const archiveFile = "image.tar"

// Archive returns a file that `ctr images import` reads. A layer that the images share is in it once.
func (s *Store) Archive(ctx context.Context, images ...Image) (string, error) {
	var names, inputs []string
	for _, image := range images {
		names = append(names, image.Name)
		inputs = append(inputs, image.Name, docker.ImageID(ctx, image.Name))
	}
	dir, err := s.cached(ctx, "archive-"+digest(inputs...), func(dir string) error {
		return save(ctx, names, filepath.Join(dir, archiveFile))
	})
	return filepath.Join(dir, archiveFile), err
}

// NodeArchives returns the files of the images that each kind of node runs.
func (s *Store) NodeArchives(ctx context.Context, set Set, v versions.Set) (forControlPlane, forWorkers []string, err error) {
	onWorkers := []Image{set.Tools}
	for _, c := range v.Components() {
		if c.Deployment == "" {
			onWorkers = append(onWorkers, set.Components[c.Name])
			continue
		}
		archive, err := s.Archive(ctx, set.Components[c.Name])
		if err != nil {
			return nil, nil, err
		}
		forControlPlane = append(forControlPlane, archive)
	}
	archive, err := s.Archive(ctx, onWorkers...)
	return forControlPlane, []string{archive}, err
}

// DiscardArchive has the next call of Archive save the image again.
func (s *Store) DiscardArchive(ctx context.Context, archive string) error {
	dir := filepath.Dir(archive)
	return s.locked(ctx, filepath.Base(dir), func() error { return os.RemoveAll(dir) })
}

// save writes the file itself, because snap's docker client cannot write to hidden folders such as ~/.cache.
func save(ctx context.Context, images []string, to string) (err error) {
	archive, err := os.Create(to)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, archive.Close()) }()
	cmd := docker.Command(append([]string{"save"}, images...)...)
	cmd.Stdout = archive
	if err := cmd.Do(ctx); err != nil {
		return err
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := checkComplete(archive); err != nil {
		return fmt.Errorf("`docker save %s` wrote an incomplete archive: %w. "+
			"Docker's containerd image store can leave out layers that images share; remove this image and those that share its layers, and get it again", strings.Join(images, " "), err)
	}
	return nil
}

// checkComplete looks for each file that the archive's manifest names.
func checkComplete(archive io.Reader) error {
	var manifest tarball.Manifest
	present := map[string]bool{}
	entries := tar.NewReader(archive)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		name := path.Clean(header.Name)
		present[name] = true
		if name != "manifest.json" {
			continue
		}
		if err := json.NewDecoder(entries).Decode(&manifest); err != nil {
			return fmt.Errorf("manifest.json: %w", err)
		}
	}
	if len(manifest) == 0 {
		return errors.New("it lists no image")
	}
	for _, image := range manifest {
		for _, name := range append(image.Layers, image.Config) {
			if !present[path.Clean(name)] {
				return fmt.Errorf("it lacks %s", name)
			}
		}
	}
	return nil
}
