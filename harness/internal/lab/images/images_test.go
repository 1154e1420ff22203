package images

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

// A new name has every user build the image again, which takes twenty minutes for them all.
func TestBuiltImagesKeepTheirNames(t *testing.T) {
	var s Store
	for name, want := range map[string]struct{ release, image string }{
		"kueue":        {"v0.19.2", "wedge.invalid/kueue:v0.19.2-e57eded3234a"},
		"jobset":       {"v0.12.0", "wedge.invalid/jobset:v0.12.0-9d6b61bb83a9"},
		"devicePlugin": {"v0.20.2", "wedge.invalid/k8s-device-plugin:v0.20.2-c7d791cf87a7"},
	} {
		c, _ := versions.ComponentNamed(name)
		if got := s.releaseRecipe(c, want.release).built; got != want.image {
			t.Errorf("got %s, want %s", got, want.image)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkoutWith(t *testing.T, main string) (versions.Component, versions.Checkout) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module sigs.k8s.io/jobset\n"), 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(main), 0o644))
	c, _ := versions.ComponentNamed("jobset")
	checkout, err := c.ReadCheckout(dir)
	must(t, err)
	return c, checkout
}

func TestACheckoutIsCompiledAsItWasHashed(t *testing.T) {
	program := filepath.Join(t.TempDir(), "program")
	c, checkout := checkoutWith(t, "package main\nfunc main() {}\n")
	must(t, compileCheckout(t.Context(), c, checkout, program))
	_, err := os.Stat(program)
	must(t, err)

	must(t, os.WriteFile(filepath.Join(checkout.Folder, "fix.go"), []byte("package main\n"), 0o644))
	if err := compileCheckout(t.Context(), c, checkout, program); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("after an edit: %v", err)
	}

	c, checkout = checkoutWith(t, "package main\nfunc main() { missing() }\n")
	if err := compileCheckout(t.Context(), c, checkout, program); err == nil || !strings.Contains(err.Error(), "undefined: missing") {
		t.Errorf("with a slip: %v", err)
	}
}

func TestACheckoutNeverGetsAReleasesManifests(t *testing.T) {
	s := &Store{dir: t.TempDir(), log: progress.New(io.Discard)}
	c, checkout := checkoutWith(t, "package main\n")
	_, err := s.manifestsOf(t.Context(), c, versions.Set{"jobsetImage": checkout.Image}.Over(versions.Default()))
	if err == nil || !strings.Contains(err.Error(), "--set jobset=FOLDER") {
		t.Error(err)
	}
}
