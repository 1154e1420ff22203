package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/scenario/render"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

const builtinPrefix = "builtin:"

// files reads what a scenario refers to, once, so that a run uses what was checked.
type files struct {
	dir string
	// These are by reference, since two may name one file and Export needs both.
	parsed map[string][]*yaml.Node
	texts  map[string]string
	// folders has the charts and the kustomize folders.
	folders map[string]render.Files
	// rendered has each chart's objects, by the digest of what went in.
	rendered map[string]string
	// opened has every reference, as it was written. Arms bind side by side.
	opened sync.Map
	// hostCommands has each program that was read with `on: host`.
	hostCommands sync.Map
	// confined keeps references inside dir.
	confined bool
}

func newFiles(dir string) *files {
	return &files{dir: dir, parsed: map[string][]*yaml.Node{}, texts: map[string]string{},
		folders: map[string]render.Files{}, rendered: map[string]string{}}
}

func (f *files) references() []string { return sortedKeys(&f.opened) }

func sortedKeys(set *sync.Map) (all []string) {
	for key := range set.Range {
		all = append(all, fmt.Sprint(key))
	}
	slices.Sort(all)
	return all
}

// A TextFile is written as a path from the scenario's folder.
type TextFile struct{ Path, Text string }

func (v *TextFile) read(d *decoder, node *yaml.Node) (err error) {
	var done bool
	v.Path = d.files.resolve(node.Value)
	v.Text, done = d.files.texts[node.Value]
	if done {
		return nil
	}
	file, err := d.files.open(node.Value)
	if err != nil {
		return err
	}
	defer file.Close()
	v.Text, err = yamlfile.ReadText(file, v.Path)
	if err == nil {
		d.files.texts[node.Value] = v.Text
	}
	return err
}

func (f *files) resolve(reference string) string {
	if strings.HasPrefix(reference, builtinPrefix) || filepath.IsAbs(reference) {
		return reference
	}
	return filepath.Join(f.dir, reference)
}

// admit notes a reference, unless it is one that a bundle may not have.
func (f *files) admit(reference string) error {
	if f.confined && !filepath.IsLocal(strings.TrimPrefix(reference, builtinPrefix)) {
		return fmt.Errorf("%s is outside the scenario's folder, which is refused in a bundle", reference)
	}
	f.opened.Store(reference, true)
	return nil
}

func (f *files) open(reference string) (fs.File, error) {
	if err := f.admit(reference); err != nil {
		return nil, err
	}
	file, err := open(f.resolve(reference))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, f.missing(reference, f.resolve(reference))
	}
	return file, err
}

func (f *files) read(reference string) (name string, documents []*yaml.Node, err error) {
	name = f.resolve(reference)
	if documents, done := f.parsed[reference]; done {
		return name, documents, nil
	}
	file, err := f.open(reference)
	if err != nil {
		return name, nil, err
	}
	defer file.Close()
	documents, err = yamlfile.Read(file, name)
	if err == nil {
		f.parsed[reference] = documents
	}
	return name, documents, err
}

func open(name string) (fs.File, error) {
	if builtin, ok := strings.CutPrefix(name, builtinPrefix); ok {
		return fixtures.Files.Open(path.Clean(builtin))
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name a YAML file in it", name)
	}
	return os.Open(name)
}

func (f *files) missing(reference, name string) error {
	var known []string
	for _, pattern := range []string{"queues/*", "workloads/*"} {
		builtins, _ := fs.Glob(fixtures.Files, pattern)
		for _, builtin := range builtins {
			known = append(known, builtinPrefix+builtin)
		}
	}
	if slices.Contains(known, builtinPrefix+reference) {
		return fmt.Errorf("there is no file %s; did you mean %q?", name, builtinPrefix+reference)
	}
	neighbours, _ := os.ReadDir(filepath.Dir(name))
	for _, neighbour := range neighbours {
		known = append(known, filepath.Join(filepath.Dir(reference), neighbour.Name()))
	}
	return fmt.Errorf("there is no file %s (paths start at the scenario's folder)%s", name, suggest.Hint(reference, known))
}
