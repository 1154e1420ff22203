package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
	"github.com/wedge/wedge/scenarios"
)

// A Document is a scenario file in which every arm has been checked.
type Document struct {
	// Scenario has the default parameters, and made-up bindings.
	Scenario
	// Arms have their own parameters, and made-up bindings.
	Arms []Arm
	File string

	root   *yaml.Node
	files  *files
	params Params
	// versions and checkouts are those that Set gave.
	versions  versions.Set
	checkouts map[string]versions.Checkout
}

// Catalogue lists the names of the built-in scenarios.
func Catalogue() []string {
	names, _ := fs.Glob(scenarios.Files, "*.yaml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

// Load reads the built-in scenario of that name, or else the file, or a folder's scenario.yaml.
func Load(nameOrFile string) (*Document, error) {
	if slices.Contains(Catalogue(), nameOrFile) {
		name := nameOrFile + ".yaml"
		text, err := fs.ReadFile(scenarios.Files, name)
		if err != nil {
			return nil, err
		}
		return Parse(text, "scenarios/"+name)
	}
	if info, err := os.Stat(filepath.Join(nameOrFile, MainFile)); err == nil && !info.IsDir() {
		nameOrFile = filepath.Join(nameOrFile, MainFile)
	}
	file, err := open(nameOrFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noSuchScenario(nameOrFile)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	documents, err := yamlfile.Read(file, nameOrFile)
	if err != nil {
		return nil, err
	}
	return fromYAML(documents, nameOrFile, false)
}

// LoadConfined reads an untrusted scenario, which may name no file outside its own folder.
func LoadConfined(path string) (*Document, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	documents, err := yamlfile.Parse(text, path)
	if err != nil {
		return nil, err
	}
	return fromYAML(documents, path, true)
}

func noSuchScenario(name string) error {
	if !strings.ContainsAny(name, "./") {
		return suggest.Unknown("scenario", name, Catalogue())
	}
	var known []string
	neighbours, _ := os.ReadDir(filepath.Dir(name))
	for _, neighbour := range neighbours {
		known = append(known, filepath.Join(filepath.Dir(name), neighbour.Name()))
	}
	return fmt.Errorf("%s: there is no such file%s", name, suggest.Hint(name, append(known, Catalogue()...)))
}

// Parse reads a scenario from memory. Its paths start at the folder of file.
func Parse(text []byte, file string) (*Document, error) {
	documents, err := yamlfile.Parse(text, file)
	if err != nil {
		return nil, err
	}
	return fromYAML(documents, file, false)
}

// FromTree reads a scenario that a program has put together from parts of file, so that errors name their lines there.
func FromTree(root *yaml.Node, file string) (*Document, error) {
	return fromYAML([]*yaml.Node{root}, file, false)
}

func fromYAML(documents []*yaml.Node, file string, confined bool) (*Document, error) {
	d := decoder{file: file}
	switch {
	case len(documents) == 0:
		return nil, fmt.Errorf("%s: the file is empty; docs/writing-a-scenario.md has an example", file)
	case len(documents) > 1:
		return nil, d.errorAt(documents[1], errors.New("a second document starts here; keep one scenario to a file, and manifests in files of their own"))
	}
	doc := &Document{File: file, root: documents[0], files: newFiles(filepath.Dir(file))}
	doc.files.confined = confined
	doc.versions = versions.Set{}
	doc.checkouts = map[string]versions.Checkout{}
	// Another kind of file, or a later format, would give a heap of unknown keys.
	if key, version := yamlfile.Entry(doc.root, "apiVersion"); key != nil && version.Value != APIVersion {
		return nil, d.errorAt(key, fmt.Errorf("this Wedge reads scenarios of apiVersion %s, not %q; correct it, or get a newer Wedge", APIVersion, version.Value))
	}
	if key, kind := yamlfile.Entry(doc.root, "kind"); key != nil && kind.Value != "Scenario" {
		return nil, d.errorAt(key, suggest.Unknown("kind", kind.Value, []string{"Scenario"}))
	}
	d.checkDeclaringKeys(doc.root, reflect.TypeFor[Scenario]())
	if len(d.problems) > 0 {
		return nil, errors.Join(d.problems...)
	}
	if _, params := yamlfile.Entry(doc.root, "spec", "params"); params != nil && !yamlfile.IsNull(params) {
		d.decode(params, reflect.ValueOf(&doc.params).Elem())
		for _, name := range doc.params.names() {
			if versions.Default()[name] != "" {
				d.failAt(params, name, fmt.Errorf("%q is the lab's version of that component; set it under lab.kind.versions, or choose another name", name))
			} else if err := checkIdentifier(name); err != nil {
				d.failAt(params, name, err)
			}
		}
	}
	_, spec := yamlfile.Entry(doc.root, "spec")
	d.checkParamsArePlain(spec)
	if len(d.problems) > 0 {
		return nil, errors.Join(d.problems...)
	}
	return doc, doc.checkArms()
}

// Settable lists the names that Set takes.
func (doc *Document) Settable() []string {
	return append(doc.params.names(), doc.Versioned()...)
}

// Set overrides parameters' defaults, and the versions of the lab's components.
func (doc *Document) Set(values map[string]string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		_, isParam := doc.params[name]
		if !isParam && slices.Contains(versions.Names(), name) {
			err = doc.setComponent(name, values[name])
		} else {
			doc.params, err = doc.params.override(name, values[name])
		}
		if err != nil {
			return fmt.Errorf("--set %s: %w", name, err)
		}
	}
	return doc.checkArms()
}

// Params returns the parameters' values, as text.
func (doc *Document) Params() map[string]string {
	values := map[string]string{}
	for name, value := range doc.params {
		values[name] = value.Text
	}
	return values
}

func (doc *Document) checkArms() (err error) {
	doc.files.hostCommands.Clear()
	doc.Scenario, err = doc.decode(nil, Bindings{})
	if err != nil {
		return err
	}
	doc.Arms = doc.Spec.dueArms()
	for i, arm := range doc.Arms {
		if len(arm.Params) > 0 {
			doc.Arms[i], err = doc.Bind(i, Bindings{})
			if err != nil {
				return fmt.Errorf("%w\n(with the params of the arm %q)", err, arm.Name)
			}
		}
		if kind := doc.Spec.Lab.Kind; kind != nil && !maps.Equal(doc.Arms[i].Lab.Kind.Versions, kind.Versions) {
			return fmt.Errorf("%s: the params of the arm %q change the lab's versions, which all arms share; run it twice with --set instead", doc.File, arm.Name)
		}
	}
	return nil
}

// Bind returns the arm of that index, as it runs on its share of a lab.
func (doc *Document) Bind(index int, bindings Bindings) (Arm, error) {
	s, err := doc.decode(doc.Arms[index].Params, bindings)
	if err != nil {
		return Arm{}, err
	}
	return s.Spec.dueArms()[index], nil
}

func (doc *Document) decode(overrides Params, bindings Bindings) (s Scenario, err error) {
	d := &decoder{file: doc.File, files: doc.files, params: doc.params, bindings: bindings}
	for name, value := range overrides {
		d.params, err = d.params.override(name, value.Text)
		if err != nil {
			return s, err
		}
	}
	_, lab := yamlfile.Entry(doc.root, "spec", "lab")
	for _, scheduler := range []string{"kind", "slurm", "condor"} {
		if key, spec := yamlfile.Entry(lab, scheduler); key != nil {
			d.batch = scheduler != "kind"
			lab = spec
			break
		}
	}
	kwok, _ := yamlfile.Entry(lab, "kwok")
	d.kwok = kwok != nil
	if bindings.ID == "" {
		d.bindings = d.madeUpBindings(lab)
	}
	root := filler{d: d, values: d.placeholders(nil), used: map[string]bool{}}.fill(doc.root)
	d.fillInstalls(doc.root, root)
	d.ownDetectors = detectorsIn(root)
	if len(d.problems) == 0 {
		if err := d.declare(root); err != nil {
			return s, err
		}
		d.decode(root, reflect.ValueOf(&s).Elem())
	}
	if len(d.problems) > 0 {
		return s, errors.Join(slices.CompactFunc(d.problems, func(a, b error) bool { return a.Error() == b.Error() })...)
	}
	s.Spec.Env = d.state
	s.Spec.Kinds = evidence.SortedKinds(d.kinds)
	if kind := s.Spec.Lab.Kind; kind != nil {
		kind.Versions = doc.versions.Over(kind.Versions.Over(kind.defaultVersions()))
		if len(doc.checkouts) > 0 {
			kind.Checkouts = maps.Clone(doc.checkouts)
		}
		kind.GPUs = GPUs{Model: cmp.Or(kind.GPUs.Model, defaultGPUs.Model), PerNode: cmp.Or(kind.GPUs.PerNode, defaultGPUs.PerNode)}
		d.renderInstalls(kind, root)
	}
	return s, errors.Join(d.problems...)
}

// madeUpBindings let a scenario be checked with no lab.
func (d *decoder) madeUpBindings(lab *yaml.Node) Bindings {
	workers := MaxWorkers // if the count is wrong, that is the one problem to report
	if _, node := yamlfile.Entry(lab, "workers"); node != nil {
		filled := filler{d: &decoder{}, values: d.placeholders(nil), used: map[string]bool{}}.fill(node)
		if count, err := strconv.Atoi(filled.Value); err == nil && count > 0 {
			workers = min(count, MaxWorkers)
		}
	} else if d.kwok {
		workers = 0
	}
	bindings := Bindings{ID: "arm", ToolsImage: "tools", Version: "999.0.0"}
	for i := range workers {
		bindings.Nodes = append(bindings.Nodes, WorkerName(i))
	}
	return bindings
}

// StandIns lists what is not real in the scenario: the lab's own stand-ins, then the scenario's.
func (doc *Document) StandIns() []string {
	var own []string
	kind := doc.Spec.Lab.Kind
	if kind == nil {
		own = append(own, "the hosts: containers, which share this machine's kernel")
	} else if kind.Workers > 0 {
		own = append(own, "the GPUs: a fake NVML library, read by NVIDIA's real device plugin")
	}
	if kind != nil && kind.Kwok != nil {
		own = append(own, "kwok's nodes: API objects with no kubelet, on which a pod changes its status and runs nothing")
	}
	return append(own, doc.Spec.StandIns...)
}
