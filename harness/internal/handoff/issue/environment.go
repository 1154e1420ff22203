package issue

import (
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/buildinfo"
)

const kueueConfiguration = "logs/kueue-configuration.yaml"

func (r *report) environment() string {
	var facts []string
	for _, component := range slices.Sorted(maps.Keys(r.Recorded.Versions)) {
		facts = append(facts, titleOf(component)+" version: "+r.Recorded.Versions[component])
	}
	kind := r.Scenario.Spec.Lab.Kind
	if kind != nil {
		facts = append(facts, "Cluster: kind, on Linux ("+runtime.GOARCH+"). It may have had more workers than the steps use, which the scheduler's messages count.")
		if strings.HasPrefix(r.Recorded.Images["kueue"], versions.BuiltDomain) && !kind.Versions.HasOwnImages() {
			facts = append(facts, "Images: built from the unmodified releases, and not pulled")
		}
	} else {
		facts = append(facts, "Cluster: a container for each host, on Linux ("+runtime.GOARCH+")")
	}
	var timers []string
	for _, name := range slices.Sorted(maps.Keys(r.Recorded.Timers)) {
		timers = append(timers, name+"="+r.Recorded.Timers[name])
	}
	if timers != nil {
		facts = append(facts, "Timers that were shortened: "+strings.Join(timers, ", "))
	}
	facts = append(facts, "Recorded with: Wedge "+buildinfo.Version()+", a tool that reproduces failures of batch clusters")
	out := "## Environment\n\n" + bullets(facts)
	if standIns := r.Recorded.StandIns; standIns != nil {
		out += "Everything in the recorded run was real, but for these:\n\n" + bullets(standIns[:min(len(standIns), 10)])
	}
	if kind == nil {
		return out
	}
	configuration, err := fs.ReadFile(r.armFiles(), kueueConfiguration)
	if err != nil {
		return out + "Kueue's configuration and feature gates were not recorded.\n"
	}
	if !strings.Contains(string(configuration), "feature-gates") && !strings.Contains(string(configuration), "featureGates") {
		out += "Kueue's feature gates had their defaults.\n\n"
	}
	return out + folded("Kueue's configuration, arguments and feature gates", block("yaml", clip(string(configuration), 6000)))
}
