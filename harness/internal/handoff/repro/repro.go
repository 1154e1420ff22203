// Package repro gives a bundle its repro.sh: a wrapper around Wedge itself, for someone who has neither Wedge nor Go.
package repro

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"github.com/klauspost/compress/zstd"

	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario"
)

//go:embed repro.sh
var script []byte

const engineFile = "engine.tar.zst"

// Write makes dir/repro.sh, and dir/repro/ with the running program and all that a lab would compile or render.
func Write(ctx context.Context, dir string, doc *scenario.Document, store *images.Store) (warnings []string, err error) {
	if runtime.GOOS != "linux" {
		return []string{"only a Wedge for Linux can pack itself, so the bundle has no repro.sh; `wedge replay` runs it"}, nil
	}
	program, err := readExecutable("/proc/self/exe")
	if err != nil {
		return nil, fmt.Errorf("reading this program, to pack it: %w", err)
	}
	if program.dynamic {
		warnings = append(warnings, "this Wedge was built with cgo, so repro.sh needs a host with a C library as new as this one's; build it with CGO_ENABLED=0")
	}
	folders, err := labFolders(ctx, doc, store)
	if err != nil {
		return nil, err
	}
	unpacker, err := store.Unpacker(ctx)
	if err != nil {
		return nil, err
	}
	inputs := append([]string{fmt.Sprintf("%x", sha256.Sum256(program.content))}, folders...)
	packed, err := store.Cached(ctx, "compressing Wedge for the bundle", inputs, func(dir string) error {
		return writeEngine(filepath.Join(dir, engineFile), program.content, folders)
	})
	if err != nil {
		return nil, err
	}
	return warnings, writeFiles(dir, unpacker, filepath.Join(packed, engineFile))
}

// labFolders fills the cache with what the scenario's lab reads from it, images apart.
func labFolders(ctx context.Context, doc *scenario.Document, store *images.Store) ([]string, error) {
	kind := doc.Spec.Lab.Kind
	if _, err := store.Agent(ctx, kind != nil); err != nil {
		return nil, err
	}
	if kind != nil {
		if _, err := store.Manifests(ctx, kind.Versions); err != nil {
			return nil, err
		}
	}
	_, folders := store.Used()
	return folders, nil
}

func writeFiles(dir, unpacker, engine string) error {
	if err := os.MkdirAll(filepath.Join(dir, "repro"), 0o755); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "repro.sh"), script, 0o755),
		copyFile(unpacker, filepath.Join(dir, "repro", "wedge-unpack"), 0o755),
		copyFile(engine, filepath.Join(dir, "repro", engineFile), 0o644),
	)
}

func copyFile(from, to string, mode fs.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, mode)
}

// writeEngine packs a WEDGE_HOME, with the program at its top. With gzip, the program alone would nearly fill a bundle.
func writeEngine(to string, program []byte, folders []string) error {
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	compressed, err := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithWindowSize(64<<20))
	if err != nil {
		return errors.Join(err, file.Close())
	}
	archive := tar.NewWriter(compressed)
	err = addFile(archive, "wedge", program)
	for _, folder := range folders {
		err = errors.Join(err, addFolder(archive, path.Join("cache", filepath.Base(folder)), os.DirFS(folder)))
	}
	return errors.Join(err, archive.Close(), compressed.Close(), file.Close())
}

// addFolder names no owner, as tar.Writer.AddFS would.
func addFolder(archive *tar.Writer, top string, folder fs.FS) error {
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: path.Join(top, name) + "/", Mode: 0o755})
		}
		content, err := fs.ReadFile(folder, name)
		if err != nil {
			return err
		}
		return addFile(archive, path.Join(top, name), content)
	})
}

func addFile(archive *tar.Writer, name string, content []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o755}); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}
