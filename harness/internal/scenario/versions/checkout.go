package versions

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/sumdb/dirhash"
)

// BuiltDomain starts the name of each image that Wedge builds. It is reserved, so that a pull can never fetch someone else's.
const BuiltDomain = "wedge.invalid/"

// A Checkout is a folder with a component's source, which is built in place of a release.
type Checkout struct {
	Component string
	// Folder is absolute. It is only ever read.
	Folder string
	// Image is the name that its build gets, with a hash of the folder's content.
	Image string
}

// ReadCheckout hashes a folder that holds the component's Go module.
func (c Component) ReadCheckout(folder string) (Checkout, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return Checkout{}, err
	}
	goMod, err := os.ReadFile(filepath.Join(folder, "go.mod"))
	if err != nil {
		return Checkout{}, fmt.Errorf("name the top folder of a checkout of %s: %w", c.Title, err)
	}
	if module := modfile.ModulePath(goMod); module != c.Module {
		return Checkout{}, fmt.Errorf("%s holds the module %q; name a checkout of %s, which is %s", folder, module, c.Title, c.Module)
	}
	hash, err := c.hashSource(os.DirFS(folder))
	if err != nil {
		return Checkout{}, fmt.Errorf("reading %s: %w", folder, err)
	}
	image := fmt.Sprintf("%s%.6x", c.checkoutPrefix(), sha256.Sum256([]byte(hash)))
	return Checkout{Component: c.Name, Folder: folder, Image: image}, nil
}

func (c Component) checkoutPrefix() string { return BuiltDomain + path.Base(c.Image) + ":checkout-" }

// CheckoutHash returns the hash in the name of an image that was built from a Checkout.
func (c Component) CheckoutHash(image string) (hash string, isCheckout bool) {
	return strings.CutPrefix(image, c.checkoutPrefix())
}

// hashSource covers the module's files, its manifests, and each top folder that has Go code, which may embed any file beside it.
// So a log or a run folder that is written into the checkout changes nothing.
func (c Component) hashSource(source fs.FS) (string, error) {
	names, err := filesOf(source)
	if err != nil {
		return "", err
	}
	built := map[string]bool{"go.mod": true, "go.sum": true, topOf(c.Kustomize): true}
	for _, name := range names {
		if path.Ext(name) == ".go" {
			built[topOf(name)] = true
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !built[topOf(name)] })
	return dirhash.Hash1(names, func(name string) (io.ReadCloser, error) { return source.Open(name) })
}

func topOf(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

// filesOf leaves out tests, and hidden files such as git's.
func filesOf(source fs.FS) (names []string, err error) {
	err = fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !strings.HasSuffix(name, "_test.go") && leadsToAFile(source, name) {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func leadsToAFile(source fs.FS, name string) bool {
	info, err := fs.Stat(source, name)
	return err == nil && info.Mode().IsRegular()
}
