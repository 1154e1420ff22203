package shrink

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// twins maps the original tree's nodes to those of the copy that is being cut.
type twins = map[*yaml.Node]*yaml.Node

// A cut is one thing to try without. It names nodes of the original, so any set of cuts can be made together.
type cut struct {
	what string
	make func(twins)
}

func entry(node *yaml.Node, path ...string) *yaml.Node {
	if _, value := yamlfile.Entry(node, path...); value != nil {
		return value
	}
	return &yaml.Node{}
}

func dropItems(list *yaml.Node, items ...*yaml.Node) func(twins) {
	return func(t twins) {
		for _, item := range items {
			t[list].Content = slices.DeleteFunc(t[list].Content, func(n *yaml.Node) bool { return n == t[item] })
		}
	}
}

func dropKeys(mapping *yaml.Node, keys ...string) func(twins) {
	return func(t twins) { yamlfile.Remove(t[mapping], keys...) }
}

type finder struct {
	spec *yaml.Node
	cuts []cut
}

// add joins cuts of one name, such as all of a container's subPaths.
func (f *finder) add(what string, do func(twins)) {
	if i := slices.IndexFunc(f.cuts, func(c cut) bool { return c.what == what }); i >= 0 {
		first := f.cuts[i].make
		f.cuts[i].make = func(t twins) { first(t); do(t) }
	} else {
		f.cuts = append(f.cuts, cut{what, do})
	}
}

// cutsIn lists what the scenario might do without. arm has the steps as they run, by their lines.
func cutsIn(root *yaml.Node, arm scenario.Arm) []cut {
	f := &finder{spec: entry(root, "spec")}
	f.steps(entry(f.spec, "given"), arm.Given)
	f.steps(entry(f.spec, "when"), arm.When)
	return f.cuts
}

func isWait(step *yaml.Node) bool { return entry(step, "wait").Kind != 0 }

func (f *finder) steps(list *yaml.Node, taken []scenario.Step) {
	for i, node := range list.Content {
		at := slices.IndexFunc(taken, func(s scenario.Step) bool { return s.At.Line == node.Line })
		if at < 0 || isWait(node) {
			continue
		}
		step := taken[at]
		if repeat, ok := step.Args.(*scenario.Repeat); ok {
			if times := entry(node, "repeat", "times"); repeat.Times > 1 {
				f.add(fmt.Sprintf("repeating %d times", repeat.Times), func(t twins) { *t[times] = *number(1) })
			}
			f.steps(entry(node, "repeat", "steps"), repeat.Steps)
			continue
		}
		// The waits after a step are for its effect, and go with it. Alone, their loss would only make a race.
		end := i + 1
		for end < len(list.Content) && isWait(list.Content[end]) {
			end++
		}
		what := "the step `" + step.Text + "`"
		for slices.ContainsFunc(f.cuts, func(c cut) bool { return c.what == what }) {
			what += " again"
		}
		f.add(what, dropItems(list, list.Content[i:end]...))
		for _, object := range entry(node, "apply", "objects").Content {
			f.object(object)
		}
	}
}

func number(n int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.Itoa(n)}
}

func (f *finder) object(object *yaml.Node) {
	name := strings.ToLower(entry(object, "kind").Value) + "/" + entry(object, "metadata", "name").Value
	for node := range yamlfile.All(object) {
		for _, key := range []string{"parallelism", "replicas"} {
			if count, _ := strconv.Atoi(entry(node, key).Value); count > 1 {
				f.replicas(name, node, key, count)
			}
		}
		if entry(node, "spec", "containers").Kind == yaml.SequenceNode {
			f.pod(name, node)
		}
	}
}

// replicas also changes the conditions that count to the old number.
func (f *finder) replicas(name string, spec *yaml.Node, key string, count int) {
	what := fmt.Sprintf("replicas 2 to %d of %s", count, name)
	if count == 2 {
		what = "the second replica of " + name
	}
	counting := regexp.MustCompile(`(\) *[=>]= *)` + strconv.Itoa(count) + `\b`)
	f.add(what, func(t twins) {
		for _, key := range []string{key, "completions"} {
			if entry(spec, key).Value == strconv.Itoa(count) {
				yamlfile.Set(t[spec], key, number(1))
			}
		}
		for node := range yamlfile.All(t[f.spec]) {
			node.Value = counting.ReplaceAllString(node.Value, "${1}1")
		}
	})
}
