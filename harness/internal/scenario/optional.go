package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// An OptionalComponent is one that a lab has only if its scenario asks for it.
type OptionalComponent string

func (OptionalComponent) Choices() (string, []string) {
	var names []string
	for _, c := range versions.Components() {
		if c.Optional {
			names = append(names, c.Name)
		}
	}
	return "optional component", names
}

// defaultVersions has the releases of what this lab installs.
func (l *KindLab) defaultVersions() versions.Set {
	set := versions.Default()
	if l.Kwok != nil {
		set["kwok"] = versions.DefaultRelease("kwok")
	}
	for _, name := range l.Components {
		set[string(name)] = versions.DefaultRelease(string(name))
	}
	return set
}

// checkInstalled blames each key of the mapping that is about a component which the lab does not have.
func (l *KindLab) checkInstalled(d *decoder, mapping *yaml.Node) {
	installed := l.defaultVersions()
	for _, c := range versions.Components() {
		for _, key := range []string{c.Name, versions.ImageKey(c.Name)} {
			at, _ := yamlfile.Entry(mapping, key)
			if at != nil && installed[c.Name] == "" {
				d.fail(at, fmt.Errorf("the lab has no %s; add %s to lab.kind.components", c.Title, c.Name))
			}
		}
	}
}

// Versioned lists what has a release in the scenario's lab: Kubernetes, the components, and the images that any arm uses.
func (doc *Document) Versioned() []string {
	if doc.Spec.Lab.Kind == nil {
		return nil
	}
	set := doc.Spec.Lab.Kind.defaultVersions()
	for _, arm := range doc.Arms {
		for _, image := range arm.Images() {
			set[image.Name] = image.Release
		}
	}
	return slices.Sorted(maps.Keys(set))
}

// Images lists those of $(images.NAME) that the arm's own steps use, but for the tools, which every worker has.
func (a Arm) Images() (images []versions.ImageRelease) {
	if a.Lab.Kind == nil {
		return nil
	}
	for _, name := range ImagesIn(a.Steps()) {
		images = append(images, versions.ImageRelease{Name: name, Release: a.Lab.Kind.Versions.Release(name)})
	}
	return images
}

// ImagesIn names the workload images that the steps use.
func ImagesIn(steps []Step) (names []string) {
	for step := range AllSteps(steps) {
		names = append(names, step.Images...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// findImages reads a step's arguments, whose placeholders have been filled. The steps of a block answer for themselves.
func findImages(args Args, written *yaml.Node) (names []string) {
	if _, isBlock := args.(Block); isBlock {
		return nil
	}
	var text strings.Builder
	for node := range yamlfile.All(written) {
		text.WriteString(node.Value)
	}
	if apply, isApply := args.(*Apply); isApply {
		for _, object := range apply.Objects {
			text.Write(object.JSON)
		}
	}
	for _, image := range versions.WorkloadImages() {
		if strings.Contains(text.String(), image.Repository()) {
			names = append(names, image.Name)
		}
	}
	return names
}
