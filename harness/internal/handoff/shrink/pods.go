package shrink

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// pod finds the cuts in a pod, or a pod's template.
func (f *finder) pod(owner string, pod *yaml.Node) {
	spec := entry(pod, "spec")
	if metadata := entry(pod, "metadata"); entry(metadata, "annotations").Kind != 0 {
		f.add("the pod's annotations in "+owner, dropKeys(metadata, "annotations"))
	}
	for _, key := range []string{"affinity", "nodeSelector", "tolerations", "priorityClassName", "hostNetwork", "hostPID", "hostIPC", "shareProcessNamespace", "securityContext"} {
		if entry(spec, key).Kind != 0 {
			f.add(key+" in "+owner, dropKeys(spec, key))
		}
	}
	all := slices.Concat(entry(spec, "initContainers").Content, entry(spec, "containers").Content)
	for _, key := range []string{"initContainers", "containers"} {
		list := entry(spec, key)
		for i, container := range list.Content {
			name := entry(container, "name").Value
			if key == "initContainers" || i > 0 {
				f.add("the container "+name, dropItems(list, container))
			}
			f.container(name, container)
		}
	}
	for _, volume := range entry(spec, "volumes").Content {
		what := "the volume " + entry(volume, "name").Value
		f.add(what, dropItems(entry(spec, "volumes"), volume))
		for _, container := range all {
			for _, mount := range entry(container, "volumeMounts").Content {
				if entry(mount, "name").Value == entry(volume, "name").Value {
					f.add(what, dropItems(entry(container, "volumeMounts"), mount))
				}
			}
		}
	}
}

func (f *finder) container(name string, container *yaml.Node) {
	// Probes stay: like waits, they only keep the order of things.
	for _, key := range []string{"lifecycle", "env", "envFrom"} {
		if entry(container, key).Kind != 0 {
			f.add(fmt.Sprintf("the %s of %s", strings.Replace(key, "lifecycle", "hooks", 1), name), dropKeys(container, key))
		}
	}
	for _, key := range []string{"limits", "requests"} {
		amounts := entry(container, "resources", key)
		for resource := range yamlfile.Pairs(amounts) {
			what := "the " + resource.Value + " of " + name
			if resource.Value == string(evidence.GPUResource) {
				what = "the GPUs of " + name
			}
			f.add(what, dropKeys(amounts, resource.Value))
		}
	}
	for _, mount := range entry(container, "volumeMounts").Content {
		if propagation := entry(mount, "mountPropagation").Value; propagation != "" {
			f.add(propagation+" propagation in "+name, dropKeys(mount, "mountPropagation"))
		}
		if entry(mount, "subPath").Value != "" {
			f.add("the subPaths of "+name, withoutSubPath(container, mount))
		}
	}
}

// withoutSubPath mounts the whole volume, and has the container's command look for the same files where they now are.
func withoutSubPath(container, mount *yaml.Node) func(twins) {
	at := strings.TrimSuffix(entry(mount, "mountPath").Value, "/")
	subPath := entry(mount, "subPath").Value
	uses := regexp.MustCompile(`(^|[^\w/.-])` + regexp.QuoteMeta(at) + `($|[^\w.-])`)
	return func(t twins) {
		yamlfile.Remove(t[mount], "subPath")
		for _, word := range slices.Concat(entry(container, "command").Content, entry(container, "args").Content) {
			t[word].Value = uses.ReplaceAllString(t[word].Value, "${1}"+strings.ReplaceAll(at+"/"+subPath, "$", "$$")+"${2}")
		}
	}
}

// prune removes the keys that cuts have emptied, and that nothing needs empty.
func prune(node *yaml.Node) {
	for _, child := range node.Content {
		prune(child)
	}
	for _, key := range []string{"limits", "requests", "resources", "volumeMounts", "volumes", "initContainers", "given"} {
		if value := entry(node, key); value.Kind != 0 && value.Kind != yaml.ScalarNode && len(value.Content) == 0 {
			yamlfile.Remove(node, key)
		}
	}
}
