package shrink

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// findInPod leaves the labels, by which steps choose pods, and the grace period, without which a trial is slow.
func (c *candidate) findInPod(w *workload) {
	o := w.owner
	spec := entry(w.pod, "spec")
	if w.pod != o.tree {
		c.findInMetadata(o, entry(w.pod, "metadata"), "annotation")
	}
	for _, key := range optionalKeys(spec, "containers", "initContainers", "volumes", "restartPolicy", "terminationGracePeriodSeconds") {
		c.edit(o, fmt.Sprintf("%s in %s", key, o), detail, dropKey(spec, key))
	}
	where := ""
	if len(c.workloads) > 1 {
		where = " in " + o.String()
	}
	for _, key := range []string{"initContainers", "containers"} {
		list := entry(spec, key)
		for i, container := range list.Content {
			name := entry(container, "name").Value + where
			if key == "initContainers" || i > 0 {
				c.edit(o, "the container "+name, mechanism, dropItem(list, container))
			}
			c.findInContainer(o, name, container)
		}
	}
	for _, volume := range entry(spec, "volumes").Content {
		name := entry(volume, "name").Value
		what := "the volume " + name + where
		c.edit(o, what, mechanism, dropItem(entry(spec, "volumes"), volume))
		for _, container := range slices.Concat(entry(spec, "initContainers").Content, entry(spec, "containers").Content) {
			mounts := entry(container, "volumeMounts")
			for _, mount := range mounts.Content {
				if entry(mount, "name").Value == name {
					c.edit(o, what, mechanism, dropItem(mounts, mount))
				}
			}
		}
	}
}

// Probes stay: like waits, they only keep the order of things.
var essentialInContainer = []string{
	"name", "image", "command", "args", "restartPolicy", "resources", "volumeMounts", "startupProbe", "readinessProbe",
}

func (c *candidate) findInContainer(o *object, name string, container *yaml.Node) {
	for _, key := range optionalKeys(container, essentialInContainer...) {
		switch key {
		case "lifecycle":
			c.edit(o, "the hooks of "+name, mechanism, dropKey(container, key))
		case "securityContext":
			c.edit(o, "the securityContext of "+name, mechanism, dropKey(container, key))
		default:
			c.edit(o, fmt.Sprintf("the %s of %s", key, name), detail, dropKey(container, key))
		}
	}
	for _, key := range []string{"limits", "requests"} {
		amounts := entry(container, "resources", key)
		for _, resource := range optionalKeys(amounts) {
			what := fmt.Sprintf("the %s of %s", resource, name)
			if resource == string(evidence.GPUResource) {
				what = "the GPUs of " + name
			}
			c.edit(o, what, detail, dropKey(amounts, resource))
		}
	}
	for _, mount := range entry(container, "volumeMounts").Content {
		if propagation := entry(mount, "mountPropagation").Value; propagation != "" {
			c.edit(o, propagation+" propagation in "+name, mechanism, dropKey(mount, "mountPropagation"))
		}
		if entry(mount, "subPath").Value != "" {
			c.edit(o, "the subPaths of "+name, detail, func() { dropSubPath(container, mount) })
		}
	}
}

// dropSubPath mounts the whole volume, and has that container's command look for the same files where they now are.
func dropSubPath(container, mount *yaml.Node) {
	from := path.Clean(entry(mount, "mountPath").Value)
	to := path.Join(from, entry(mount, "subPath").Value)
	yamlfile.Remove(mount, "subPath")
	for _, word := range slices.Concat(entry(container, "command").Content, entry(container, "args").Content) {
		word.Value = movePaths(word.Value, from, to)
	}
}

// movePaths changes each path in a command that is the folder, or is under it.
func movePaths(command, from, to string) string {
	endsPath := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r)
	}
	var moved strings.Builder
	for word := range strings.FieldsFuncSeq(command, endsPath) {
		before, after, _ := strings.Cut(command, word)
		command = after
		if word == from || strings.HasPrefix(word, from+"/") {
			word = to + strings.TrimPrefix(word, from)
		}
		moved.WriteString(before + word)
	}
	return moved.String() + command
}
