// Package versions names the components that a lab runs, and their releases.
package versions

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Kubernetes is the name of the cluster's own release in a Set.
const Kubernetes = "kubernetes"

const (
	defaultKubernetes = "v1.34.3"
	imageSuffix       = "Image"
)

// A Set has a release, such as v1.2.3, under the name of Kubernetes and of each component.
// A workload image is in it only if its release was chosen.
// Under a key such as kueueImage, it may have an image to run in place of that release's.
type Set map[string]string

// Default is what a scenario gets where it names no release, and nothing optional.
func Default() Set {
	set := Set{Kubernetes: defaultKubernetes}
	for _, c := range components() {
		if !c.Optional {
			set[c.Name] = c.Release
		}
	}
	return set
}

// Names lists what has a release: Kubernetes, the components and the workload images.
func Names() []string {
	names := []string{Kubernetes}
	for _, c := range components() {
		names = append(names, c.Name)
	}
	for _, image := range workloadImages() {
		names = append(names, image.Name)
	}
	slices.Sort(names)
	return names
}

// DefaultRelease is that of any of the Names, whether or not it is optional.
func DefaultRelease(name string) string {
	component, _ := ComponentNamed(name)
	image, _ := WorkloadImageNamed(name)
	return cmp.Or(Default()[name], component.Release, image.Release)
}

// Release is the one under that name, or else the default.
func (s Set) Release(name string) string { return cmp.Or(s[name], DefaultRelease(name)) }

// OfCluster leaves out the workload images, any release of which can run in the same cluster.
func (s Set) OfCluster() Set {
	cluster := s.Values()
	for _, image := range workloadImages() {
		delete(cluster, image.Name)
	}
	return cluster
}

// FixedKeys lists all that a Set may hold.
func (Set) FixedKeys() []string {
	keys := Names()
	for _, c := range components() {
		keys = append(keys, ImageKey(c.Name))
	}
	return keys
}

// ImageKey is the key of the user's own image of a component.
func ImageKey(component string) string { return component + imageSuffix }

// IsImageKey tells the key of an image from that of a release.
func IsImageKey(key string) bool { return strings.HasSuffix(key, imageSuffix) }

// Image returns the user's own image of a component, if there is one.
func (s Set) Image(component string) string { return s[ImageKey(component)] }

// HasOwnImages tells whether any component runs another image than its release's.
func (s Set) HasOwnImages() bool {
	return slices.ContainsFunc(components(), func(c Component) bool { return s.Image(c.Name) != "" })
}

// Over returns s with its gaps filled from base.
func (s Set) Over(base Set) Set {
	merged := base.Values()
	own := s.Values()
	for name := range own {
		delete(merged, ImageKey(name)) // asking for a release means that release's own image
	}
	maps.Copy(merged, own)
	return merged
}

// Values returns a copy of what is set. It is never nil.
func (s Set) Values() map[string]string {
	values := map[string]string{}
	for key, value := range s {
		if value != "" {
			values[key] = value
		}
	}
	return values
}

// Title names a key of a Set in a sentence. It returns any other text as it is.
func Title(key string) string {
	name, isImage := strings.CutSuffix(key, imageSuffix)
	c, known := ComponentNamed(name)
	workload, isWorkload := WorkloadImageNamed(key)
	switch {
	case key == Kubernetes:
		return "Kubernetes"
	case isWorkload:
		return workload.Title
	case !known:
		return key
	case isImage:
		return c.Title + "'s image"
	}
	return c.Title
}
