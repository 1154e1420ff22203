// Package versions names the releases that a lab runs.
package versions

import (
	"maps"
	"regexp"
	"strings"
)

// Set has one release, such as v1.2.3, for each real component.
type Set struct {
	Kubernetes   string `json:"kubernetes,omitempty"`
	Kueue        string `json:"kueue,omitempty"`
	JobSet       string `json:"jobset,omitempty"`
	DevicePlugin string `json:"devicePlugin,omitempty"`
	// KueueImage is an image in the engine to run in place of the release's, with the release's manifests.
	KueueImage string `json:"kueueImage,omitempty"`
}

// Default is what a scenario gets where it names no release.
func Default() Set {
	return Set{Kubernetes: "v1.34.3", Kueue: "v0.19.2", JobSet: "v0.12.0", DevicePlugin: "v0.20.2"}
}

// ByName returns each field under the name that scenarios and --set use.
func (s *Set) ByName() map[string]*string {
	return map[string]*string{"kubernetes": &s.Kubernetes, "kueue": &s.Kueue, "jobset": &s.JobSet, "devicePlugin": &s.DevicePlugin}
}

// Over fills the gaps in s from base.
func (s Set) Over(base Set) Set {
	fields := base.ByName()
	for name, release := range s.ByName() {
		if *release != "" {
			*fields[name] = *release
		}
	}
	// Asking for a release means that release's own image.
	if s.Kueue != "" || s.KueueImage != "" {
		base.KueueImage = s.KueueImage
	}
	return base
}

// Values returns what is set, under the names that scenarios and reports use.
func (s Set) Values() map[string]string {
	values := map[string]string{"kueueImage": s.KueueImage}
	for name, release := range s.ByName() {
		values[name] = *release
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

var releaseThenImage = regexp.MustCompile(`^(v\d+\.\d+\.\d+(?:-[\w.-]+)?)@(.+)$`)

// SetKueueImage takes IMAGE, or RELEASE@IMAGE.
func (s *Set) SetKueueImage(value string) {
	s.KueueImage = value
	if releaseThenImage.MatchString(value) {
		s.Kueue, s.KueueImage, _ = strings.Cut(value, "@")
	}
}
