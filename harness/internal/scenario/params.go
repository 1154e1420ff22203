package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// YAML's tags for the types that a parameter can have.
const (
	textTag   = "!!str"
	numberTag = "!!int"
	flagTag   = "!!bool"
	nullTag   = "!!null"
)

// Params maps names to text, whole numbers, or true and false.
type Params map[string]Param

// A Param is a value and its type.
type Param struct {
	Text string
	tag  string
}

func text(s string) Param { return Param{s, textTag} }

func (p *Param) read(_ *decoder, node *yaml.Node) error { //nolint:unparam // scalar asks for it
	*p = paramIn(node)
	return nil
}

func paramIn(node *yaml.Node) Param {
	if typed, err := (Param{tag: node.ShortTag()}).like(node.Value); err == nil && slices.Contains([]string{numberTag, flagTag}, typed.tag) {
		return typed
	}
	return text(node.Value)
}

// like reads a new value of the same type.
func (p Param) like(value string) (Param, error) {
	switch p.tag {
	case numberTag:
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return p, fmt.Errorf("%q is not a whole number, as the default %s is", value, p.Text)
		}
		value = strconv.FormatInt(n, 10)
	case flagTag:
		value = strings.ToLower(value)
		if value != "true" && value != "false" {
			return p, fmt.Errorf("%q is neither true nor false", value)
		}
	}
	return Param{value, p.tag}, nil
}

func (p Param) cel() condition.Value {
	switch p.tag {
	case numberTag:
		n, _ := strconv.ParseInt(p.Text, 10, 64) // like has checked it
		return condition.Number(n)
	case flagTag:
		return condition.Flag(p.Text == "true")
	}
	return condition.Text(p.Text)
}

func (p Params) names() []string { return slices.Sorted(maps.Keys(p)) }

// override returns p with one value changed.
func (p Params) override(name, value string) (Params, error) {
	current, declared := p[name]
	if !declared {
		return p, suggest.Unknown("parameter", name, p.names())
	}
	changed := maps.Clone(p)
	var err error
	changed[name], err = current.like(value)
	return changed, err
}

// Bindings are what only the lab can tell an arm.
type Bindings struct {
	// ID names the arm's namespace and node pool, and is free for its cluster-wide objects.
	ID         string
	Nodes      []string
	ToolsImage string
	// DevicePluginImage is the one that the lab runs. Unless set, it is the official one of the default release.
	DevicePluginImage string
	// Images has the workload images that the arm uses, by the NAME of $(images.NAME).
	Images map[string]string
	// Version is that of Kubernetes, Slurm or HTCondor.
	Version string
}

func officialDevicePlugin() string {
	plugin, _ := versions.ComponentNamed("devicePlugin") // components.yaml has it
	return plugin.Image + ":" + plugin.Release
}

// placeholders returns every value that $(...) can stand for.
func (d *decoder) placeholders(with Params) Params {
	all := Params{
		"arm.id":              text(d.bindings.ID),
		"arm.bucket":          text(nodeops.Buckets + "/" + d.bindings.ID),
		"arm.scratch":         text(nodeops.Scratch + "/" + d.bindings.ID),
		"images.tools":        text(d.bindings.ToolsImage),
		"images.devicePlugin": text(cmp.Or(d.bindings.DevicePluginImage, officialDevicePlugin())),
	}
	for _, image := range versions.WorkloadImages() {
		all["images."+image.Name] = text(cmp.Or(d.bindings.Images[image.Name], image.Repository()+image.Release))
	}
	for i, node := range d.bindings.Nodes {
		all["nodes."+WorkerName(i)] = text(node)
	}
	for name, value := range d.params {
		all["params."+name] = value
	}
	for name, value := range with {
		all["with."+name] = value
	}
	return all
}

var (
	placeholder = regexp.MustCompile(`\$?\$\(([a-z]+)\.([\w-]+)(\|[^)]*)?\)`)
	scopes      = []string{"params", "with", "arm", "nodes", "images"}
)

// Escape keeps text from being read as a placeholder.
func Escape(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(whole string) string {
		if parts := placeholder.FindStringSubmatch(whole); !isOurs(parts[1], parts[2]) {
			return whole
		}
		return "$" + whole
	})
}

func isOurs(scope, name string) bool {
	_, near := suggest.Nearest(scope, scopes)
	return near && name != "sh"
}

// A filler replaces placeholders in the values of a tree, never in its text, so no value can break the YAML.
type filler struct {
	d      *decoder
	values Params
	used   map[string]bool
}

func (f filler) fill(node *yaml.Node) *yaml.Node {
	filled := *node
	filled.Content = nil
	switch node.Kind {
	case yaml.MappingNode:
		for key, value := range yamlfile.Pairs(node) {
			// A placeholder with no value takes its key away.
			if v := f.fill(value); !yamlfile.IsNull(v) || yamlfile.IsNull(value) {
				filled.Content = append(filled.Content, f.fill(key), v)
			}
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			filled.Content = append(filled.Content, f.fill(item))
		}
	default:
		filled.Value = placeholder.ReplaceAllStringFunc(node.Value, func(whole string) string {
			value := f.lookUp(whole, node)
			if whole == node.Value && node.Style == 0 {
				filled.Tag = value.tag
			}
			return value.Text
		})
	}
	return &filled
}

func (f filler) lookUp(whole string, node *yaml.Node) Param {
	parts := placeholder.FindStringSubmatch(whole)
	name := parts[1] + "." + parts[2]
	fallback := parts[3]
	if !isOurs(parts[1], parts[2]) {
		return text(whole) // a shell's
	}
	if strings.HasPrefix(whole, "$$") {
		return text(whole[1:])
	}
	f.used[name] = true
	value, known := f.values[name]
	switch {
	case known && value.Text == "" && fallback == "|", !known && parts[1] == "with" && fallback == "|":
		return Param{tag: nullTag}
	case known:
		return value
	case parts[1] == "with" && fallback != "":
		return paramIn(&yaml.Node{Kind: yaml.ScalarNode, Value: fallback[1:]})
	case parts[1] == "with":
		f.d.fail(node, fmt.Errorf("%s has no value; give it under `with` where this file is applied, or write $(%s|DEFAULT)", whole, name))
	default:
		f.d.fail(node, suggest.Unknown("placeholder", name, f.values.names()))
	}
	return text(whole)
}

// checkParamsArePlain refuses placeholders in the params of the spec and its arms, which are read before any has a value.
func (d *decoder) checkParamsArePlain(section *yaml.Node) {
	if _, params := yamlfile.Entry(section, "params"); params != nil {
		for _, value := range yamlfile.Pairs(params) {
			if match := placeholder.FindStringSubmatch(value.Value); match != nil && slices.Contains(scopes, match[1]) {
				d.fail(value, fmt.Errorf("a parameter cannot hold the placeholder %s; put that where the parameter is used", match[0]))
			}
		}
	}
	for _, key := range []string{"control", "variants", "remedies", "preventions"} {
		if _, arms := yamlfile.Entry(section, key); arms != nil {
			for _, arm := range append([]*yaml.Node{arms}, arms.Content...) {
				d.checkParamsArePlain(arm)
			}
		}
	}
}
