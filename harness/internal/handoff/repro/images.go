package repro

import (
	"os"
	"strings"

	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

// ChooseImages has the lab use the image that the reader names, else that of the recorded run if the engine has it, else the official one.
func ChooseImages(doc *scenario.Document, recorded reports.Result) error {
	return images.UseSubstitutes(substitutes(doc, recorded))
}

// A role is one image's part in a lab.
type role struct {
	// key is its name in a result, and variable the one with which the reader replaces it.
	key, variable string
	official      string
}

func rolesIn(lab scenario.Lab) []role {
	scheduler, batch := lab.Batch()
	if batch != nil {
		return []role{{scheduler, "HOST_IMAGE", images.Debian}}
	}
	official := images.Official(lab.Kind.Versions)
	roles := []role{
		{"node", "NODE_IMAGE", official.Node.Name},
		{"kueue", "KUEUE_IMAGE", official.Components["kueue"].Name},
		{"jobset", "JOBSET_IMAGE", official.Components["jobset"].Name},
		{"devicePlugin", "PLUGIN_IMAGE", official.Components["devicePlugin"].Name},
		{"tools", "DEBIAN_IMAGE", images.Debian},
	}
	for _, component := range lab.Kind.Components {
		name := string(component)
		roles = append(roles, role{name, strings.ToUpper(name) + "_IMAGE", official.Components[name].Name})
	}
	return roles
}

func substitutes(doc *scenario.Document, recorded reports.Result) (all []images.Substitute) {
	for _, r := range rolesIn(doc.Spec.Lab) {
		if own := os.Getenv(r.variable); own != "" {
			all = append(all, images.Substitute{Official: r.official, Image: own})
		}
		for _, s := range recorded.Scenarios {
			if image := s.Images[r.key]; image != "" && ranWithVersionsOf(s, doc) {
				all = append(all, images.Substitute{Official: r.official, Image: image, IfPresent: true})
			}
		}
	}
	return all
}

// ranWithVersionsOf tells the bundled column of a version matrix from the others.
func ranWithVersionsOf(s reports.Scenario, doc *scenario.Document) bool {
	if doc.Spec.Lab.Kind == nil {
		return true
	}
	for component, version := range doc.Spec.Lab.Kind.Versions.OfCluster() {
		if s.Versions[component] != version {
			return false
		}
	}
	return true
}
