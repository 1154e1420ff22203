package versions

import (
	_ "embed"
	"slices"
	"sync"

	"sigs.k8s.io/yaml"
)

// A Component is a real program that a kind lab installs. Each is an entry of components.yaml.
type Component struct {
	// Name is what scenarios, --set and reports call it, and Title is for sentences.
	Name  string `json:"name"`
	Title string `json:"title"`
	// Release is the default.
	Release string `json:"release"`
	// Optional is set if only a lab that lists it under `components` has it.
	Optional bool `json:"optional"`

	// Image is the repository of the official images, whose tags are the releases.
	Image string `json:"image"`
	// Module is the Go module from which an image is built instead, and Main the program's package in it.
	Module string `json:"module"`
	Main   string `json:"main"`
	// Executable is where the official image has the program.
	Executable string `json:"executable"`
	// CgoLinkFlags is set for a program that needs cgo, and so a C library under it.
	CgoLinkFlags string `json:"cgoLinkFlags"`

	// The manifests are either a kustomize folder of the module, or a file of Wedge's fixtures.
	Kustomize string `json:"kustomize"`
	Fixture   string `json:"fixture"`

	// It is either a Deployment, which runs on the control plane, or a DaemonSet on the workers.
	Namespace  string `json:"namespace"`
	Deployment string `json:"deployment"`
	DaemonSet  string `json:"daemonSet"`
	// Accepts has objects that the API takes in a dry run only once the component's webhook answers.
	Accepts string `json:"accepts"`
}

//go:embed components.yaml
var componentsFile []byte

var components = sync.OnceValue(func() (all []Component) {
	if err := yaml.UnmarshalStrict(componentsFile, &all); err != nil {
		panic("components.yaml: " + err.Error())
	}
	return all
})

// Components lists them in the order in which they are installed.
func Components() []Component { return slices.Clone(components()) }

// Components lists those of a lab with these versions, in the same order.
func (s Set) Components() []Component {
	return slices.DeleteFunc(Components(), func(c Component) bool { return c.Optional && s[c.Name] == "" })
}

// ComponentNamed finds one by its name, such as kueue, or by that of its Deployment.
func ComponentNamed(name string) (Component, bool) {
	for _, c := range components() {
		if name != "" && (c.Name == name || c.Deployment == name) {
			return c, true
		}
	}
	return Component{}, false
}
