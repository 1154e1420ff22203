package versions

import (
	_ "embed"
	"slices"
	"sync"

	"sigs.k8s.io/yaml"
)

// A WorkloadImage is Debian 13 with a real program in it, for a scenario's pods. Each is an entry of images.yaml.
type WorkloadImage struct {
	// Name is what $(images.NAME), --set and reports call it, and Title is for sentences.
	Name  string `json:"name"`
	Title string `json:"title"`
	// Release is the module's default one. With no module, it is the one that Debian has.
	Release string `json:"release"`

	// Module, if set, is a Go module whose root is a program, which is built and put at Executable.
	Module     string `json:"module"`
	Executable string `json:"executable"`
	// Packages are Debian's. What they only recommend is left out.
	Packages []string `json:"packages"`
	// Files maps paths in the image to files of Wedge's fixtures.
	Files map[string]string `json:"files"`
}

//go:embed images.yaml
var imagesFile []byte

var workloadImages = sync.OnceValue(func() (all []WorkloadImage) {
	if err := yaml.UnmarshalStrict(imagesFile, &all); err != nil {
		panic("images.yaml: " + err.Error())
	}
	return all
})

// WorkloadImages lists them all.
func WorkloadImages() []WorkloadImage { return slices.Clone(workloadImages()) }

// WorkloadImageNamed finds one by its name, such as gcsfuse.
func WorkloadImageNamed(name string) (WorkloadImage, bool) {
	for _, image := range workloadImages() {
		if image.Name == name {
			return image, true
		}
	}
	return WorkloadImage{}, false
}

// Repository starts the image's name, whatever went into it.
func (w WorkloadImage) Repository() string { return BuiltDomain + w.Name + ":" }

// An ImageRelease is one release of the WorkloadImage of that name.
type ImageRelease struct{ Name, Release string }
