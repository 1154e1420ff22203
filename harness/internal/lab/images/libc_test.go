package images

import (
	"archive/tar"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheLibcRootHasTheLoaderOfEitherArchitectureAndNoProgram(t *testing.T) {
	wanted := []string{
		"./lib", "./lib64", "./tmp/", "./usr/lib/ld-linux-aarch64.so.1", "./usr/lib/aarch64-linux-gnu/libc.so.6",
		"./usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", "./usr/lib/x86_64-linux-gnu/libresolv.so.2", "./usr/lib64/ld-linux-x86-64.so.2",
	}
	unwanted := []string{"./usr/bin/bash", "./usr/lib/x86_64-linux-gnu/libcrypto.so.3", "./usr/lib/x86_64-linux-gnu/gconv/libc.so.6"}
	debian, err := os.Create(filepath.Join(t.TempDir(), "debian.tar"))
	if err != nil {
		t.Fatal(err)
	}
	defer debian.Close()
	archive := tar.NewWriter(debian)
	for _, name := range slices.Concat(unwanted, wanted) {
		if err := archive.WriteHeader(&tar.Header{Name: name}); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}

	path := filepath.Join(t.TempDir(), "libc.tar")
	if err := writeLibcRoot(debian.Name(), path); err != nil {
		t.Fatal(err)
	}
	written, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer written.Close()
	var got []string
	entries := tar.NewReader(written)
	for header, err := entries.Next(); err == nil; header, err = entries.Next() {
		got = append(got, header.Name)
	}
	if !slices.Equal(got, wanted) {
		t.Errorf("it has %q", got)
	}
}
