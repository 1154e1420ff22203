package images

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"regexp"
)

// libcFiles are all that the control plane's programs need of Debian: the loader, the C library, and /tmp.
var libcFiles = regexp.MustCompile(`^\./(tmp/|lib|lib64|usr/lib(64|/[^/]+)?/(ld-linux[^/]*|lib(c|m|dl|pthread|resolv|gcc_s)\.so\.\d+))$`)

// writeLibcRoot copies them from one tar file to another. The official images are as bare, and for good reason:
// containerd unpacks a shared layer once for each pod that starts at the same time.
func writeLibcRoot(debianRoot, to string) (err error) {
	source, err := os.Open(debianRoot)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	entries := tar.NewReader(source)
	kept := tar.NewWriter(target)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return kept.Close()
		}
		if err != nil {
			return err
		}
		if !libcFiles.MatchString(header.Name) {
			continue
		}
		if err := kept.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.Copy(kept, entries); err != nil {
			return err
		}
	}
}
