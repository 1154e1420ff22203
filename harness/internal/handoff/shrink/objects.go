package shrink

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// An object is one that a step applies. It is a tree, since it may be of any kind and hold placeholders.
type object struct {
	tree       *yaml.Node
	kind, name string
	step       scenario.Step
	apply      *scenario.Apply
	// wasUsed is set if another object referred to it before any cut.
	wasUsed          bool
	changed, dropped bool
}

func (o *object) String() string { return strings.ToLower(o.kind) + "/" + o.name }

// entry returns an empty node for a value that is not there.
func entry(node *yaml.Node, path ...string) *yaml.Node {
	if _, value := yamlfile.Entry(node, path...); value != nil {
		return value
	}
	return &yaml.Node{}
}

func (c *candidate) readObjects(steps []scenario.Step) {
	for step := range scenario.AllSteps(steps) {
		if apply, isApply := step.Args.(*scenario.Apply); isApply {
			for _, raw := range c.ObjectsOf(apply) {
				o := &object{tree: raw.Tree, step: step, apply: apply, kind: entry(raw.Tree, "kind").Value, name: entry(raw.Tree, "metadata", "name").Value}
				c.objects = append(c.objects, o)
				c.readWorkloads(o, o.tree, nil)
			}
		}
	}
	for _, o := range c.objects {
		o.wasUsed = len(c.usersOf(o)) > 0
	}
}

// usersOf goes by the API's habit: a reference has the name, under a key with the last word of the kind,
// as in topologyName or configMap. A wrong guess costs a cut or a trial, never the symptom.
func (c *candidate) usersOf(used *object) (users []*object) {
	word := strings.ToLower(used.kind[max(0, strings.LastIndexFunc(used.kind, unicode.IsUpper)):])
	for _, o := range c.objects {
		hasPods := slices.ContainsFunc(c.workloads, func(w *workload) bool { return w.owner == used })
		if o != used && !hasPods && !o.dropped && !c.droppedSteps[o.step.Origin] && refers(o.tree, word, used.name, false) {
			users = append(users, o)
		}
	}
	return users
}

func refers(node *yaml.Node, word, name string, underWord bool) bool {
	if node.Kind == yaml.MappingNode {
		for key, value := range yamlfile.Pairs(node) {
			if refers(value, word, name, underWord || strings.Contains(strings.ToLower(key.Value), word)) {
				return true
			}
		}
		return false
	}
	return underWord && node.Value == name || slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return refers(item, word, name, underWord) })
}

// othersNeed tells whether another step's objects refer to this one's, which then go only when the references do.
func (c *candidate) othersNeed(step scenario.Step) bool {
	for _, o := range c.objects {
		if o.step.Origin == step.Origin && slices.ContainsFunc(c.usersOf(o), func(user *object) bool { return user.apply != o.apply }) {
			return true
		}
	}
	return false
}

func (c *candidate) dropOrphans() (names []string) {
	for {
		index := slices.IndexFunc(c.objects, func(o *object) bool {
			return o.wasUsed && !o.dropped && !c.droppedSteps[o.step.Origin] && len(c.usersOf(o)) == 0
		})
		if index < 0 {
			return names
		}
		c.objects[index].dropped = true
		names = append(names, c.objects[index].String())
	}
}

func (c *candidate) appliedWith(o *object) []*object {
	return slices.DeleteFunc(slices.Clone(c.objects), func(other *object) bool { return other.apply != o.apply })
}

// writeObjects puts a file's objects in its step only if one of them was cut, since its name is shorter.
func (c *candidate) writeObjects() {
	for _, o := range c.objects {
		if !o.changed && !o.dropped {
			continue
		}
		fromFile := o.apply.File != ""
		*o.apply = scenario.Apply{}
		for _, other := range c.appliedWith(o) {
			if other.changed {
				removeEmptied(other.tree)
			}
			if other.changed || fromFile {
				yamlfile.Compact(other.tree)
			}
			if !other.dropped {
				o.apply.Objects = append(o.apply.Objects, scenario.Raw{Tree: other.tree})
			}
		}
		if len(o.apply.Objects) == 0 {
			c.droppedSteps[o.step.Origin] = true
		}
	}
}

// removeEmptied removes the keys that cuts may have emptied, and that nothing needs empty.
func removeEmptied(node *yaml.Node) {
	for _, child := range node.Content {
		removeEmptied(child)
	}
	yamlfile.RemoveEmpty(node, "limits", "requests", "resources", "volumeMounts", "volumes", "initContainers", "labels", "annotations", "metadata")
}

// edit adds a cut that changes an object.
func (c *candidate) edit(o *object, what string, kind cutKind, do func()) {
	c.add(what, kind, func() {
		o.changed = true
		do()
	})
}

func dropKey(mapping *yaml.Node, key string) func() {
	return func() { yamlfile.Remove(mapping, key) }
}

func dropItem(list, item *yaml.Node) func() {
	return func() {
		list.Content = slices.DeleteFunc(list.Content, func(other *yaml.Node) bool { return other == item })
	}
}

// optionalKeys lists a mapping's keys, but for those named.
func optionalKeys(mapping *yaml.Node, but ...string) (keys []string) {
	for key := range yamlfile.Pairs(mapping) {
		if mapping.Kind == yaml.MappingNode && !slices.Contains(but, key.Value) {
			keys = append(keys, key.Value)
		}
	}
	return keys
}

// These make an object what it is, keep it inside its arm, or have cuts of their own.
var essentialFields = []string{
	"template", "selector", "replicatedJobs", "parallelism", "replicas", "completions",
	"resourceGroups", "namespaceSelector", "clusterQueue", "nodeLabels", "levels",
	"capacity", "accessModes", "resources", "claimRef", "volumeName", "hostPath", "storageClassName",
}

func (c *candidate) findInObject(o *object) {
	if !o.wasUsed && len(c.appliedWith(o)) > 1 {
		c.add("the object "+o.String(), detail, func() { o.dropped = true })
	}
	c.findInMetadata(o, entry(o.tree, "metadata"), "label", "annotation")
	if spec := entry(o.tree, "spec"); o.kind != "Pod" {
		for _, key := range optionalKeys(spec, essentialFields...) {
			c.edit(o, fmt.Sprintf("%s in %s", key, o), detail, dropKey(spec, key))
		}
	}
	for _, w := range c.workloads {
		if w.owner == o {
			c.findReplicas(w)
			c.findInPod(w)
		}
	}
}

// findInMetadata takes label, annotation or both. Kueue's own decide how it treats the object.
func (c *candidate) findInMetadata(o *object, metadata *yaml.Node, sorts ...string) {
	for _, sort := range sorts {
		set := entry(metadata, sort+"s")
		for _, key := range optionalKeys(set) {
			kind := detail
			if strings.Contains(key, "x-k8s.io/") {
				kind = mechanism
			}
			c.edit(o, fmt.Sprintf("the %s %s in %s", sort, key, o), kind, dropKey(set, key))
		}
	}
}
