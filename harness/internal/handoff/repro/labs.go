package repro

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kyaml "sigs.k8s.io/yaml"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/lab/batch"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/command"
)

func (w *writer) localImage(what string) string { return "repro.invalid/" + what + ":" + w.bindings.ID }

// findImage is a shell word for the image that the reader names in variable, else the recorded one, else the official one.
func findImage(variable, recorded, official string) string {
	return fmt.Sprintf(`"$(find_image "${%s:-}" %s)"`, variable, command.Quote([]string{cmp.Or(recorded, official), official}))
}

func (w *writer) writeKindLab(kind *scenario.KindLab) {
	gpus := nodeops.GPUs{Model: string(kind.GPUs.Model), Count: int(kind.GPUs.PerNode)}
	fmt.Fprintf(&w.script, "gpus=%s\nown_images=(%s)\n\n", command.Quote([]string{toJSON(nodeops.Action{InstallGPUs: &gpus})}), command.Quote(kind.Images))
	official := images.Official(kind.Versions)
	recorded := w.Recorded.Images
	fmt.Fprintf(&w.script, "# To try other builds, set these variables.\nget_images() {\n  node_image=%s\n", findImage("NODE_IMAGE", recorded["node"], official.Node.Name))
	for _, image := range []struct{ variable, key, what, official string }{
		{"KUEUE_IMAGE", "kueue", "kueue", cmp.Or(kind.Versions.KueueImage, official.Kueue.Name)},
		{"JOBSET_IMAGE", "jobset", "jobset", official.JobSet.Name},
		{"PLUGIN_IMAGE", "devicePlugin", "plugin", official.DevicePlugin.Name},
	} {
		fmt.Fprintf(&w.script, "  docker tag %s %s\n", findImage(image.variable, recorded[image.key], image.official), w.localImage(image.what))
	}
	fmt.Fprintf(&w.script, "  debian_with %s %s fuse3 bindfs\n}\n\nlabel_workers() {\n", w.bindings.ToolsImage, findImage("DEBIAN_IMAGE", recorded["tools"], images.Debian))
	for i, node := range w.bindings.Nodes {
		all := lab.GPULabels(gpus)
		maps.Copy(all, kind.Labels[scenario.WorkerName(i)])
		all[lab.PoolLabel] = w.bindings.ID
		w.line(append(append([]string{"label_node"}, pairs(all)...), node)...)
	}
	w.script.WriteString("}\n")

	additions := run.KindSpec(kind).Additions
	w.writeKindConfig(lab.KindConfig(len(w.bindings.Nodes), "@SHARED@", "@ETCD_TAG@", true, additions))
	w.file("repro/cni.conflist", fmt.Sprintf(lab.CNIConfig, "@RANGE@")+"\n")
	config, deployment := lab.DNSPatches()
	w.file("repro/coredns-config.json", config+"\n")
	w.file("repro/coredns-deployment.json", deployment+"\n")
	w.copyFixture("repro/probe.yaml", "probe.yaml")
	namespace, err := kyaml.Marshal(lab.SiteNamespace(w.bindings.ID))
	w.fail(err)
	w.file("repro/namespace.yaml", string(namespace))
	if len(additions.Manifests) > 0 {
		objects, err := additions.Objects(w.bindings.ToolsImage)
		w.fail(err)
		w.writeObjects("repro/operators.yaml", objects)
	}
}

func pairs(values map[string]string) (words []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		words = append(words, key+"="+values[key])
	}
	return words
}

// writeKindConfig keeps each patch on one line, so that the script can delete those that its engine does not need.
func (w *writer) writeKindConfig(config *v1alpha4.Cluster) {
	config.Kind, config.APIVersion = "Cluster", "kind.x-k8s.io/v1alpha4"
	config.Nodes[0].ExtraMounts = config.Nodes[1].ExtraMounts
	var root yaml.Node
	w.fail(root.Encode(config))
	for node := range yamlfile.All(&root) {
		if strings.Contains(node.Value, "\n") {
			node.Style = yaml.DoubleQuotedStyle
		}
	}
	text, err := yamlfile.Encode(&root)
	w.fail(err)
	w.file("repro/kind.yaml", string(text))
}

func (w *writer) writeObjects(name string, objects []*unstructured.Unstructured) {
	var documents []string
	for _, object := range objects {
		text, err := kyaml.Marshal(object)
		w.fail(err)
		documents = append(documents, string(text))
	}
	w.file(name, strings.Join(documents, "---\n"))
}

func (w *writer) writeInstallation(manifests images.Manifests) {
	set := images.Set{Kueue: images.Image{Name: w.localImage("kueue")}, JobSet: images.Image{Name: w.localImage("jobset")},
		DevicePlugin: images.Image{Name: w.localImage("plugin")}}
	for name, settings := range w.installations {
		objects, err := lab.Installation(manifests, set, settings)
		w.fail(err)
		w.writeObjects(name, objects)
	}
}

var ourProgram = regexp.MustCompile(`(?m)^UnkillableStepProgram=` + nodeops.Home + `.*\n`)

func (w *writer) writeBatchLab(spec batch.Spec) {
	base := findImage("HOST_IMAGE", w.Recorded.Images[spec.Scheduler], cmp.Or(spec.Image, images.Debian))
	fmt.Fprintf(&w.script, "gpus=%d\n\n# To try another build, set HOST_IMAGE.\nget_images() {\n", spec.GPUs)
	if spec.Image != "" {
		fmt.Fprintf(&w.script, "  docker tag %s %s\n", base, w.localImage(spec.Scheduler))
	} else {
		fmt.Fprintf(&w.script, "  debian_with %s %s %s\n", w.localImage(spec.Scheduler), base, command.Quote(images.SchedulerPackages(spec.Scheduler)))
	}
	w.script.WriteString("}\n\nwatch_logs() {\n")
	for _, host := range append([]string{string(scenario.Controller)}, spec.Workers...) {
		logs := spec.Logs(host)
		for _, daemon := range slices.Sorted(maps.Keys(logs)) {
			w.line("watch_log", host, daemon, logs[daemon])
		}
	}
	w.script.WriteString("}\n")
	for role, host := range map[string]string{"controller": string(scenario.Controller), "compute": spec.Workers[0]} {
		for path, text := range spec.Files(host, "") {
			if text != "" { // the script makes its own munge key
				w.file("repro/"+role+path, ourProgram.ReplaceAllString(text, ""))
			}
		}
	}
}
