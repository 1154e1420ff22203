package recipe

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

const poolLabel = lab.PoolLabel + "=" + Namespace

// An operator's manifests are printed only if they are no longer than this.
const longestManifests = 6 << 10

func (w *writer) addSetup() {
	scheduler, batch := w.arm.Lab.Batch()
	if batch != nil {
		w.Setup = []Step{w.batchSetup(scheduler, batch)}
		return
	}
	kind := w.arm.Lab.Kind
	w.Setup = []Step{w.createCluster(kind)}
	for _, own := range kind.Install {
		w.Setup = append(w.Setup, installOperator(own))
	}
	// It is the first of the steps, since it is needed on a cluster that the reader already has.
	w.Steps = append([]Step{w.prepareNodes(kind)}, w.Steps...)
}

func (w *writer) createCluster(kind *scenario.KindLab) Step {
	var config v1alpha4.Cluster
	if kind.Config != nil {
		config = kind.Config.Cluster
	}
	config.Kind = "Cluster"
	config.APIVersion = "kind.x-k8s.io/v1alpha4"
	config.Nodes = []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}}
	for range kind.Workers {
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole})
	}
	var root yaml.Node
	_ = root.Encode(config) // plain data
	tidy(&root)
	text, _ := yamlfile.Encode(&root)
	lines := []string{hereDocument("kind create cluster --image kindest/node:"+kind.Versions["kubernetes"]+" --config -", string(text))}
	step := Step{Sentence: "Create a kind cluster"}
	var installed []string
	if w.needs("jobset") {
		installed = append(installed, "JobSet")
		lines = append(lines, install("jobset", kind.Versions["jobset"])...)
	}
	for _, name := range kind.Components {
		installed = append(installed, versions.Title(string(name)))
		lines = append(lines, install(string(name), kind.Versions[string(name)])...)
	}
	if w.needs("kueue") {
		installed = append(installed, "Kueue")
		lines = append(lines, install("kueue", kind.Versions["kueue"])...)
		lines = append(lines, awaitWebhooks)
	}
	if kind.Kwok != nil {
		installed = append(installed, "kwok, which simulates the nodes")
		lines = append(lines, installKwok(kind.Versions["kwok"]))
	}
	if installed != nil {
		step.Sentence += ", and install " + listOf(installed)
	}
	step.Sentence += "."
	for _, image := range kind.Images {
		lines = append(lines, "kind load docker-image "+quote(image))
		w.noteChange("The image " + image + " is the reporter's own. It is not public, and is not attached.")
	}
	for _, image := range w.arm.Images() {
		w.noteChange(fmt.Sprintf("The image %s%s is Debian 13 with %s %s, as Wedge builds it. It is not public; put one of your own in its place.",
			versions.BuiltDomain, image.Name, versions.Title(image.Name), image.Release))
	}
	for _, c := range versions.Components() {
		image := kind.Versions.Image(c.Name)
		if image != "" {
			w.noteChange("The recorded run had the reporter's own build of " + c.Title + ", " + image + ".")
		}
	}
	step.Script = strings.Join(lines, "\n")
	return step
}

func install(project, release string) []string {
	return []string{
		fmt.Sprintf("kubectl apply --server-side -f https://github.com/kubernetes-sigs/%s/releases/download/%s/manifests.yaml", project, release),
		fmt.Sprintf("kubectl -n %s-system wait deployment --all --for condition=Available --timeout 5m", project),
	}
}

// installKwok has the lab's own manifests, since kwok's would finish every Job at once.
func installKwok(release string) string {
	kwok, _ := versions.ComponentNamed("kwok")
	text, _ := fs.ReadFile(fixtures.Files, kwok.Fixture) // embedded
	manifests := strings.NewReplacer(
		"image: set-by-the-lab", "image: "+kwok.Image+":"+release,
		"      serviceAccountName: kwok\n", "      serviceAccountName: kwok\n      nodeName: "+controlPlane+"\n").Replace(string(text))
	return hereDocument("kubectl apply -f -", manifests)
}

// kwokNodes are those with which the arm began.
func kwokNodes(kind *scenario.KindLab) string {
	node := lab.KwokNode(Namespace+"-kwok-NUMBER", Namespace, int(kind.GPUs.PerNode), nil)
	text, _ := json.Marshal(node) // an API type
	return fmt.Sprintf("for i in $(seq %d); do echo %s | sed s/NUMBER/$i/g; done | kubectl create -f -", kind.Kwok.Nodes, quote(string(text)))
}

func installOperator(own scenario.Install) Step {
	manifests := strings.ReplaceAll(own.Text, scenario.ToolsPlaceholder, PublicImage)
	if len(manifests) > longestManifests {
		return Step{Sentence: "Install the reporter's operator, whose manifests are in the attached archive's folder scenario.", Missing: true}
	}
	apply := "kubectl apply --server-side -f -"
	if own.TargetNamespace() != "default" {
		apply = fmt.Sprintf("kubectl create namespace %s\n%s --namespace %[1]s", own.Namespace, apply)
	}
	return Step{Sentence: "Install the reporter's operator.", Script: hereDocument(apply, manifests), Missing: usesWedge(manifests)}
}

func (w *writer) prepareNodes(kind *scenario.KindLab) Step {
	lines := []string{"kubectl wait node --all --for condition=Ready --timeout 5m", "kubectl create namespace " + Namespace}
	step := Step{Sentence: "Create a namespace, and label the workers."}
	if kind.Workers == 0 {
		step.Sentence = "Create a namespace."
	}
	needsGPUs := kind.Workers > 0 && strings.Contains(w.manifests, "nvidia.com/gpu:")
	if needsGPUs {
		step.Sentence = "Create a namespace, label the workers, and have them advertise GPUs. No GPU or device plugin is needed."
		w.noteChange("The nodes advertise their GPUs through a patch of their status. The recorded run had NVIDIA's device plugin.")
	}
	for i, node := range w.recording.Nodes {
		labels := []string{poolLabel}
		own := kind.Labels[scenario.WorkerName(i)]
		for _, key := range sortedKeys(own) {
			labels = append(labels, quote(key+"="+own[key]))
		}
		lines = append(lines, "kubectl label node "+node+" "+strings.Join(append(labels, w.gpuLabels(node)...), " "))
		if needsGPUs {
			gpus := fmt.Sprintf(`{"nvidia.com/gpu":"%d"}`, kind.GPUs.PerNode)
			lines = append(lines, fmt.Sprintf(`kubectl patch node %s --subresource status --type merge -p '{"status":{"capacity":%[2]s,"allocatable":%[2]s}}'`, node, gpus))
		}
	}
	if kind.Kwok != nil && kind.Kwok.Nodes > 0 {
		step.Sentence += " Add the simulated nodes."
		lines = append(lines, kwokNodes(kind))
	}
	lines = append(lines, "until "+kubectl+" get serviceaccount default; do sleep 1; done")
	step.Script = strings.Join(lines, "\n")
	return step
}

// gpuLabels are those of NVIDIA's that the node had, and that a manifest uses.
func (w *writer) gpuLabels(name string) (labels []string) {
	for _, node := range w.recording.Outcome().Nodes {
		for _, key := range sortedKeys(node.Labels) {
			if node.Name == name && strings.HasPrefix(key, "nvidia.com/") && strings.Contains(w.manifests, key) {
				labels = append(labels, quote(key+"="+node.Labels[key]))
			}
		}
	}
	return labels
}

// batchSetup has no command, since every installation of Slurm or HTCondor is made differently.
func (w *writer) batchSetup(scheduler string, batch *scenario.BatchLab) Step {
	title := "HTCondor"
	labFile := "condor/condor.conf"
	if scheduler == "slurm" {
		title = "Slurm"
		labFile = "slurm/slurm.conf"
	}
	ours, _ := fs.ReadFile(fixtures.Files, labFile) // embedded
	var settings []string
	for line := range strings.Lines(string(ours)) {
		key, _, _ := strings.Cut(line, "=")
		replaced := strings.Contains("\n"+batch.Settings(), "\n"+key+"=")
		if !replaced && !aboutTheLab(line) {
			settings = append(settings, strings.TrimSpace(line))
		}
	}
	sentence := fmt.Sprintf("Use a test cluster of %s, with the host controller and the workers %s, which share a folder /shared.",
		strings.TrimSpace(title+" "+w.versions[scheduler]), listOf(w.recording.Nodes))
	if batch.GPUs > 0 {
		sentence += fmt.Sprintf(" Each worker has Gres=gpu:%d, on the device files /dev/gpu/nvidiaN.", batch.GPUs)
	}
	return Step{
		Sentence: sentence + " Run a command on controller unless its step names a host. Add these settings to the configuration:",
		Settings: strings.TrimSpace(strings.Join(settings, "\n") + "\n" + batch.Settings()),
	}
}

// aboutTheLab knows the settings that name the lab's hosts, files and security, which the reader has their own of.
func aboutTheLab(line string) bool {
	for _, part := range []string{"=/", "#", "SEC_", "ALLOW_", "_DOMAIN", "_HOST", "Host=", "ClusterName", "User=", "AuthType"} {
		if strings.Contains(line, part) {
			return true
		}
	}
	return false
}
