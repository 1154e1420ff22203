package reproduce

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// labShape is the cluster that the evidence came from, as near as a lab gets.
type labShape struct {
	GPUs     scenario.GPUs
	Versions versions.Set
}

// One release of each line, of which a node image can be built.
var kubernetesReleases = map[string]string{"1.31": "v1.31.4", "1.32": "v1.32.3", "1.33": "v1.33.4", "1.34": "v1.34.3"}

// The oldest releases that serve the APIs that Wedge uses.
var oldest = map[string]string{"kueue": "v0.15.0", "jobset": "v0.5.0"}

func (d *drafter) lab(pod *corev1.Pod) labShape {
	shape := labShape{Versions: versions.Default(), GPUs: scenario.GPUs{Model: "H200", PerNode: 8}}
	for _, component := range []string{"kubernetes", "kueue", "jobset"} {
		release := shape.Versions.ByName()[component]
		*release = d.release(component, *release)
	}
	if pod == nil || evidence.GPUsOf(&pod.Spec) == 0 {
		return shape
	}
	shape.GPUs.PerNode = scenario.Count(min(max(8, evidence.GPUsOf(&pod.Spec)), fakegpu.MaxCount))
	var labels []string
	if node := d.Input.Node(pod.Spec.NodeName); node != nil {
		labels = slices.Collect(maps.Values(node.Labels))
	}
	named := strings.ToUpper(strings.Join(slices.AppendSeq(labels, maps.Values(pod.Spec.NodeSelector)), " "))
	if i := slices.IndexFunc(fakegpu.Models(), func(model string) bool { return strings.Contains(named, model) }); i >= 0 {
		shape.GPUs.Model = scenario.GPUModel(fakegpu.Models()[i])
		d.keep("the GPU model, " + fakegpu.Models()[i])
	} else {
		d.guess("the GPU model: H200")
	}
	return shape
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
	if chosen == own {
		d.keep(component + " " + own)
	} else {
		d.change(fmt.Sprintf("%s %s to %s, which a lab is known to have; --set %[1]s=... tries another", component, d.Versions[component], chosen))
	}
	return chosen
}

// fromCatalogue takes the built-in scenario that expects the finding, with the incident's versions.
func (d *drafter) fromCatalogue() (*yaml.Node, error) {
	var match *scenario.Document
	for _, name := range scenario.Catalogue() {
		doc, err := scenario.Load(name)
		if err != nil {
			return nil, err
		}
		for _, arm := range doc.Arms {
			i := slices.IndexFunc(arm.Findings, func(f scenario.Finding) bool { return string(f.ID) == d.finding.ID && f.Cause == d.finding.Cause })
			// A scenario that is about the finding is better than one in which it also comes.
			if arm.Kind == scenario.FaultArm && i >= 0 && (match == nil || i == 0 && arm.Name == "fault" && !strings.HasPrefix(match.Spec.Findings[0].Cause, d.finding.Cause)) {
				match = doc
				d.Kept = []string{fmt.Sprintf("the mechanism, as the arm %s of the built-in %s shows it", arm.Name, name)}
			}
		}
	}
	if match == nil {
		return nil, nil
	}
	if scheduler, batch := match.Spec.Lab.Batch(); batch != nil {
		return d.batch(scheduler, match.Pinned()), nil
	}
	releases := match.Spec.Lab.Kind.Versions
	for _, component := range []string{"kubernetes", "kueue", "jobset"} {
		if err := match.Set(map[string]string{component: d.release(component, *releases.ByName()[component])}); err != nil {
			return nil, err
		}
	}
	if xid := d.finding.Details["xid"]; d.finding.Cause == "xid" && xid != "" {
		root := match.Pinned()
		replaceInValues(root, "XID 48", "XID "+xid, `"48"`, strconv.Quote(xid))
		_, param := yamlfile.Entry(root, "spec", "params", "xid")
		param.Value = xid
		d.keep("XID " + xid)
		return root, nil
	}
	d.change("the workload is the built-in scenario's, not yours")
	return match.Pinned(), nil
}

func replaceInValues(root *yaml.Node, pairs ...string) {
	for node := range yamlfile.All(root) {
		node.Value = strings.NewReplacer(pairs...).Replace(node.Value)
	}
}

var (
	gresCounts = regexp.MustCompile(`\((\d+) < (\d+)\)`)
	plainMount = regexp.MustCompile(`^(/[\w-][\w.-]*)+$`)
)

func (d *drafter) batch(scheduler string, root *yaml.Node) *yaml.Node {
	if stated := d.Versions[scheduler]; stated != "" {
		d.change(fmt.Sprintf("%s %s to Debian 13's; name an `image` of your own to run that release", scheduler, stated))
	} else {
		d.guess(scheduler + " as Debian 13 has it: the evidence does not give its version")
	}
	d.change(strings.TrimPrefix(d.finding.Subject, "node/") + " is worker-1")
	d.change("the scheduler's time-outs are seconds; give your own settings as `configFile`")
	switch mount, counts := d.finding.Details["mount"], gresCounts.FindStringSubmatch(d.finding.Summary); {
	case d.finding.Cause == "kill-task-failed" && plainMount.MatchString(mount):
		replaceInValues(root, "/mnt/nfs", "/mnt"+mount, "setsid -f wedge-agent", "mkdir -p /mnt"+mount+" && setsid -f wedge-agent")
		d.change(fmt.Sprintf("the hung mount %s is a FUSE mount, at /mnt%[1]s", mount))
	case d.finding.Cause == "kill-task-failed":
		d.guess("the job was blocked on a hung mount: the evidence does not say why it could not be killed")
	case counts != nil:
		seen, _ := strconv.Atoi(counts[1])
		fitted, _ := strconv.Atoi(counts[2])
		if seen < fitted && fitted <= fakegpu.MaxCount {
			lost := fmt.Sprintf("for n in $(seq %d %d); do", seen, fitted-1)
			replaceInValues(root, "rm /dev/gpu/nvidia3", lost+" rm /dev/gpu/nvidia$n; done", "mknod /dev/gpu/nvidia3 c 1 3", lost+" mknod /dev/gpu/nvidia$n c 1 3; done",
				"gpu:4", "gpu:"+counts[2], "(3 < 4)", counts[0])
			_, gpus := yamlfile.Entry(root, "spec", "lab", "slurm", "gpus")
			gpus.Value = counts[2]
			d.keep(fmt.Sprintf("%d GPUs configured, of which %d are found", fitted, seen))
		}
	}
	return root
}
