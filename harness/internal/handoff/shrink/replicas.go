package shrink

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// A workload is a pod, or a pod's template, with what multiplies it.
type workload struct {
	owner *object
	pod   *yaml.Node
	// factors has the Job's parallelism, the controller's replicas, or in a JobSet both.
	factors []factor
}

// A factor is a count, in the mapping that has it.
type factor struct {
	spec *yaml.Node
	key  string
}

// count is 0 if a placeholder gives it.
func (f factor) count() int {
	count, _ := strconv.Atoi(entry(f.spec, f.key).Value)
	return count
}

var wholeParam = regexp.MustCompile(`^\$\(params\.([\w-]+)\)$`)

// param names the parameter that gives the count, if one does.
func (f factor) param() string {
	parts := wholeParam.FindStringSubmatch(entry(f.spec, f.key).Value)
	if parts == nil {
		return ""
	}
	return parts[1]
}

func (w *workload) pods() int {
	pods := 1
	for _, f := range w.factors {
		pods *= f.count()
	}
	return pods
}

func (c *candidate) readWorkloads(owner *object, node *yaml.Node, factors []factor) {
	if entry(node, "spec", "containers").Kind == yaml.SequenceNode {
		c.workloads = append(c.workloads, &workload{owner: owner, pod: node, factors: factors})
		return
	}
	for _, key := range []string{"parallelism", "replicas"} {
		if given, _ := yamlfile.Entry(node, key); given != nil {
			factors = append(slices.Clone(factors), factor{node, key})
		}
	}
	for _, child := range node.Content {
		c.readWorkloads(owner, child, factors)
	}
}

func (c *candidate) findReplicas(w *workload) {
	for _, f := range w.factors {
		count := f.count()
		cut := func() { c.keepOneReplica(w, f) }
		param := f.param()
		if param != "" {
			// The conditions count by the same parameter, so they need no change.
			count, _ = strconv.Atoi(c.Spec.Params[param].Text)
			cut = func() {
				c.Spec.Params = maps.Clone(c.Spec.Params)
				c.Spec.Params[param] = scenario.NumberParam(1)
			}
		}
		what := fmt.Sprintf("replicas 2 to %d of %s", count, w.owner)
		if count == 2 {
			what = "the second replica of " + w.owner.String()
		}
		if count > 1 {
			c.edit(w.owner, what, detail, cut)
		}
	}
}

func (c *candidate) keepOneReplica(w *workload, f factor) {
	before := w.pods()
	if completions := entry(f.spec, "completions"); completions.Value == entry(f.spec, f.key).Value {
		completions.Value = "1"
	}
	entry(f.spec, f.key).Value = "1"
	if before > 0 {
		c.recount(w, before, w.pods())
	}
}
