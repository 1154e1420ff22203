package catalogue

import (
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// A component is a part of a cluster, with the signs that a scenario exercises it.
// A tag with its name is a sign too, as is a range under `affects`.
type component struct {
	name    string
	aliases []string
	// verbs act on it, and texts stand in the objects or commands that use it.
	verbs, texts []string
}

var components = []component{
	{name: versions.Kubernetes, aliases: []string{"k8s"}},
	{name: "slurm"},
	{name: "condor", aliases: []string{"htcondor"}},
	{name: "kueue", verbs: []string{"configureKueue"}, texts: []string{"kueue.x-k8s.io"}},
	{name: "jobset", texts: []string{"jobset.x-k8s.io"}},
	{name: "lws", aliases: []string{"leaderworkerset"}, texts: []string{"leaderworkerset.x-k8s.io"}},
	{name: "devicePlugin", aliases: []string{"device-plugin"},
		verbs: []string{"raiseXID", "transientXID", "eccError", "dropGPU", "hangNVML", "failNVML"}},
	{name: "dra", texts: []string{"resource.k8s.io"}},
	{name: "fuse", texts: []string{"bucketfs", "gcsfuse"}},
	{name: "gcsfuse", texts: []string{"gcsfuse"}},
	{name: "pytorch", texts: []string{"torchrun", "import torch"}},
	{name: "kubelet", verbs: []string{"stopKubelet", "restartKubelet"}},
	{name: "containerd", verbs: []string{"freezeContainerd", "restartContainerd"}},
	{name: "kube-apiserver", verbs: []string{"stopAPIServer", "slowAPIServer"}},
	{name: "kube-scheduler"},
	{name: "etcd", verbs: []string{"restartEtcd", "fillEtcd"}},
	{name: "coredns", verbs: []string{"failDNS"}},
}

func (c component) isCalled(name string) bool {
	return strings.EqualFold(c.name, name) || slices.Contains(c.aliases, strings.ToLower(name))
}

// componentsOf starts with the lab's scheduler.
func componentsOf(doc *scenario.Document) []string {
	named := asStrings(doc.Spec.Tags)
	for name := range doc.Spec.Affects {
		named = append(named, name)
	}
	scheduler, batch := doc.Spec.Lab.Batch()
	if batch == nil {
		scheduler = versions.Kubernetes
	}
	named = append(named, scheduler)

	verbs, text := stepsOf(doc)
	var used []string
	for _, c := range components {
		hasVerb := slices.ContainsFunc(c.verbs, func(verb string) bool { return slices.Contains(verbs, verb) })
		hasText := slices.ContainsFunc(c.texts, func(sign string) bool { return strings.Contains(text, sign) })
		if hasVerb || hasText || slices.ContainsFunc(named, c.isCalled) {
			used = append(used, c.name)
		}
	}
	return used
}

// stepsOf returns the verbs of every arm, and the text of their arguments and objects.
func stepsOf(doc *scenario.Document) (verbs []string, text string) {
	var texts []string
	for _, arm := range doc.Arms {
		for step := range scenario.AllSteps(arm.Steps()) {
			verbs = append(verbs, step.Verb)
			texts = append(texts, step.Text)
			if apply, isApply := step.Args.(*scenario.Apply); isApply {
				for _, object := range apply.Objects {
					texts = append(texts, string(object.JSON))
				}
			}
		}
	}
	return verbs, strings.Join(texts, "\n")
}
