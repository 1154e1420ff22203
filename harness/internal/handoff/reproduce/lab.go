package reproduce

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// One release of each line, of which a node image can be built.
var kubernetesReleases = map[string]string{"1.31": "v1.31.4", "1.32": "v1.32.3", "1.33": "v1.33.4", "1.34": "v1.34.3"}

// The oldest releases that serve the APIs that Wedge uses.
var oldest = map[string]string{"kueue": "v0.15.0", "jobset": "v0.5.0"}

// lab is the cluster that the evidence came from, as near as a lab gets.
func (d *drafter) lab(pod *corev1.Pod) *scenario.KindLab {
	lab := &scenario.KindLab{Workers: 1, Versions: versions.Default(), GPUs: scenario.GPUs{Model: "H200", PerNode: 8}}
	d.chooseReleases(lab.Versions)
	if pod == nil || evidence.GPUsOf(&pod.Spec) == 0 {
		return lab
	}
	lab.GPUs.PerNode = scenario.Count(min(max(8, evidence.GPUsOf(&pod.Spec)), fakegpu.MaxCount))
	var labels []string
	if node := d.Input.Node(pod.Spec.NodeName); node != nil {
		labels = slices.Collect(maps.Values(node.Labels))
	}
	named := strings.ToUpper(strings.Join(slices.AppendSeq(labels, maps.Values(pod.Spec.NodeSelector)), " "))
	if i := slices.IndexFunc(fakegpu.Models(), func(model string) bool { return strings.Contains(named, model) }); i >= 0 {
		lab.GPUs.Model = scenario.GPUModel(fakegpu.Models()[i])
		d.keep("the GPU model, " + fakegpu.Models()[i])
	} else {
		d.guess("the GPU model: H200")
	}
	return lab
}

func (d *drafter) chooseReleases(releases versions.Set) {
	for _, component := range []string{"kubernetes", "kueue", "jobset"} {
		releases[component] = d.release(component, releases[component])
	}
}

func (d *drafter) release(component, fallback string) string {
	stated, err := semver.NewVersion(d.Versions[component])
	if err != nil {
		if component == "kueue" && d.KueueAPI == "v1beta1" {
			d.change("kueue: the evidence uses the API v1beta1, which may mean an older release than the lab's " + fallback)
		} else {
			d.guess(fmt.Sprintf("%s %s: the evidence does not give its version", component, fallback))
		}
		return fallback
	}
	own := fmt.Sprintf("v%d.%d.%d", stated.Major(), stated.Minor(), stated.Patch())
	chosen := own
	if component == "kubernetes" {
		chosen = cmp.Or(kubernetesReleases[fmt.Sprintf("%d.%d", stated.Major(), stated.Minor())], fallback)
	} else if stated.LessThan(semver.MustParse(oldest[component])) {
		chosen = fallback
	}
	// A near release is of no use if it has lost the bug.
	if affected := d.affects[component]; affected.Has(own) && !affected.Has(chosen) {
		chosen = fallback
	}
	if chosen == own {
		d.keep(component + " " + own)
	} else {
		d.change(fmt.Sprintf("%s %s to %s, which a lab is known to have; --set %[1]s=... tries another", component, d.Versions[component], chosen))
	}
	return chosen
}
