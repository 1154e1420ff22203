package bundle

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// FormatVersion is that of a bundle's layout. New files and fields do not change it.
const FormatVersion = 1

const (
	manifestFile = "bundle.json"
	// Far above any real bundle, and small enough to stop a bomb.
	mostBytes = 2 << 30
	mostFiles = 100_000
)

// A Manifest is bundle.json.
type Manifest struct {
	FormatVersion int       `json:"formatVersion"`
	Wedge         string    `json:"wedge"`
	Created       time.Time `json:"created"`
	Scenario      string    `json:"scenario"`
	// Arm is the fault arm that repro.sh and replay run, and Reproduced whether it showed the symptom.
	Arm        string `json:"arm"`
	Reproduced bool   `json:"reproduced"`
	Anonymized bool   `json:"anonymized"`
	// Files has the SHA-256 of every other file.
	Files map[string]string `json:"files"`
}

func checksums(dir string) (map[string]string, error) {
	sums := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == manifestFile {
			return err
		}
		if !entry.Type().IsRegular() {
			return fmt.Errorf("%s is not a plain file", name)
		}
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer file.Close()
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		sums[name] = hex.EncodeToString(sum.Sum(nil))
		return err
	})
	return sums, err
}

// pack writes dir under the folder top. The archive appears whole or not at all, and names no owner.
func pack(dir, top string, manifest Manifest, to string) (err error) {
	manifest.Files, err = checksums(dir)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(manifest, "", "  ")
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, manifestFile), append(text, '\n'), 0o644)); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(to), ".bundle-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	zipped := gzip.NewWriter(draft)
	archive := tar.NewWriter(zipped)
	for _, name := range append([]string{manifestFile}, slices.Sorted(maps.Keys(manifest.Files))...) {
		if err == nil {
			err = addFile(archive, filepath.Join(dir, name), top+"/"+name, manifest.Created)
		}
	}
	if err := errors.Join(err, archive.Close(), zipped.Close(), draft.Chmod(0o644), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), to)
}

func addFile(archive *tar.Writer, path, name string, created time.Time) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: int64(0o644 | info.Mode()&0o111), ModTime: created}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

func damaged(err error) error {
	return fmt.Errorf("it is damaged, or no bundle (%w); get it again from its sender", err)
}

// Open unpacks a bundle into the empty folder dir, and checks every file.
func Open(path, dir string) (manifest Manifest, err error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return manifest, fmt.Errorf("%s: there is no such archive; name the .tar.gz that `wedge bundle` wrote", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return manifest, err
	}
	defer file.Close()
	err = unpack(file, dir)
	if err == nil {
		manifest, err = verify(dir)
	}
	if err != nil {
		return manifest, fmt.Errorf("%s is refused: %w", path, err)
	}
	return manifest, nil
}

func unpack(file io.Reader, dir string) error {
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return damaged(err)
	}
	archive := tar.NewReader(zipped)
	size := int64(0)
	for range mostFiles {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			if _, err := io.Copy(io.Discard, io.LimitReader(zipped, 1<<20)); err != nil { // reaches gzip's checksum
				return damaged(err)
			}
			return nil
		} else if err != nil {
			return damaged(err)
		}
		_, name, _ := strings.Cut(path.Clean(header.Name), "/")
		size += header.Size
		switch {
		case !filepath.IsLocal(header.Name) || slices.Contains(strings.Split(header.Name, "/"), ".."):
			return fmt.Errorf("the path %q leaves the bundle's folder", header.Name)
		case header.Typeflag == tar.TypeDir:
			continue
		case header.Typeflag != tar.TypeReg:
			return fmt.Errorf("%q is a link or a device, which could lead out of the bundle's folder", header.Name)
		case size > mostBytes || header.Size > mostBytes:
			return errors.New("it unpacks to more than 2 GiB")
		case name == "":
			return damaged(fmt.Errorf("%q is in no folder", header.Name))
		}
		if err := extract(archive, filepath.Join(dir, name), header.FileInfo().Mode()); err != nil {
			return damaged(err)
		}
	}
	return fmt.Errorf("it has more than %d files", mostFiles)
}

func extract(content io.Reader, to string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|mode&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// ReadManifest reads that of an unpacked bundle, and checks no other file.
func ReadManifest(dir string) (manifest Manifest, err error) {
	text, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return manifest, damaged(errors.New("it has no " + manifestFile))
	}
	// A later format may give other fields other types.
	var format struct{ FormatVersion int }
	if json.Unmarshal(text, &format) == nil && format.FormatVersion > FormatVersion {
		return manifest, fmt.Errorf("its format is version %d, and this Wedge reads up to %d; get a newer Wedge, or run its repro.sh", format.FormatVersion, FormatVersion)
	}
	if json.Unmarshal(text, &manifest) != nil || manifest.FormatVersion < 1 {
		return manifest, damaged(errors.New(manifestFile + " cannot be read"))
	}
	return manifest, nil
}

func verify(dir string) (Manifest, error) {
	manifest, err := ReadManifest(dir)
	if err != nil {
		return manifest, err
	}
	sums, err := checksums(dir)
	if err != nil {
		return manifest, err
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(manifest.Files)), slices.Sorted(maps.Keys(sums))) {
		if sums[name] != manifest.Files[name] {
			return manifest, damaged(fmt.Errorf("%q is missing, changed or added", name))
		}
	}
	return manifest, nil
}
