package scenario

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// A writer turns an Editable into YAML. The typed value says what is written. The source, which is the
// node that the author wrote in the same place, or nil, says only how: its order, style, comments and spelling.
type writer struct {
	reader
	err error
}

func (w *writer) write(value reflect.Value, source *yaml.Node) *yaml.Node {
	if (isLeaf(value.Type()) || value.IsZero()) && w.spells(source, value) {
		return yamlfile.Clone(source)
	}
	value = reflect.Indirect(value)
	switch {
	case isLeaf(value.Type()):
		return w.writeLeaf(value, source)
	case value.Kind() == reflect.Slice:
		return w.writeList(value, source)
	}
	return w.writeMapping(value, source)
}

// spells tells whether the source still means the value.
func (w *writer) spells(source *yaml.Node, value reflect.Value) bool {
	if source == nil {
		return false
	}
	meant := reflect.New(value.Type()).Elem()
	w.read(source, meant)
	return reflect.DeepEqual(meant.Interface(), value.Interface())
}

func (w *writer) writeLeaf(value reflect.Value, source *yaml.Node) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch leaf := value.Addr().Interface().(type) {
	case *Raw:
		return yamlfile.Clone(leaf.Tree)
	case *Param:
		node = leaf.node()
	case *Duration:
		node.Value = zeroUnits.ReplaceAllString(time.Duration(*leaf).String(), "$1")
	case Verbatim:
		node = yamlfile.Text(*leaf.Written())
	default:
		switch value.Kind() {
		case reflect.String:
			node = yamlfile.Text(value.String())
		case reflect.Struct:
			w.err = fmt.Errorf("a %s cannot be written; give the type the method of scenario.Verbatim", value.Type())
		default:
			node.Value = fmt.Sprint(value.Interface())
		}
	}
	if source != nil {
		node.HeadComment = source.HeadComment
		node.LineComment = source.LineComment
	}
	return node
}

func (p Param) node() *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: p.tag, Value: p.Text}
	if p.tag == textTag && isTyped(node) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// FlagParam is a parameter that is true or false.
func FlagParam(value bool) Param { return Param{strconv.FormatBool(value), flagTag} }

// Go prints two minutes as 2m0s.
var zeroUnits = regexp.MustCompile(`([hm])(?:0m)?0s$`)

func (w *writer) writeList(list reflect.Value, source *yaml.Node) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for i := range list.Len() {
		node.Content = append(node.Content, w.write(list.Index(i), w.sourceOfItem(list, i, source)))
	}
	isSteps := list.Type().Elem() == reflect.TypeFor[Step]()
	return layOut(node, source, isSteps)
}

// sourceOfItem follows an item that edits have moved. A step knows its own; any other is known
// by its value, or else by its place in a list that has kept its length.
func (w *writer) sourceOfItem(list reflect.Value, index int, source *yaml.Node) *yaml.Node {
	item := list.Index(index)
	if step, isStep := item.Interface().(Step); isStep {
		return step.Origin
	}
	if source == nil {
		return nil
	}
	var inPlace *yaml.Node
	if len(source.Content) == list.Len() {
		inPlace = source.Content[index]
	}
	for _, candidate := range append([]*yaml.Node{inPlace}, source.Content...) {
		if w.spells(candidate, item) {
			return candidate
		}
	}
	return inPlace
}

func (w *writer) writeMapping(value reflect.Value, source *yaml.Node) *yaml.Node {
	entries := entriesOf(value)
	if lets, isLets := value.Interface().(Lets); isLets {
		entries = inOrderOfUse(entries, lets)
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	add := func(key *yaml.Node, e entry, source *yaml.Node) {
		if !e.optional || !e.value.IsZero() || w.spells(source, e.value) {
			node.Content = append(node.Content, key, w.write(e.value, source))
		}
	}
	if source != nil {
		for key, item := range yamlfile.Pairs(longhand(source, value)) {
			name := key.Value
			if value.Kind() == reflect.Struct {
				name = w.fill(key).Value
			}
			if i := slices.IndexFunc(entries, func(e entry) bool { return e.key == name }); i >= 0 {
				add(yamlfile.Clone(key), entries[i], item)
				entries = slices.Delete(entries, i, i+1)
			} else if value.Kind() == reflect.Struct && isTyped(item) && yamlfile.IsNull(w.fill(item)) {
				node.Content = append(node.Content, yamlfile.Clone(key), yamlfile.Clone(item)) // the verb of an arm with other parameters
			}
		}
	}
	for _, e := range entries {
		add(yamlfile.Text(e.key), e, nil)
	}
	short, isShorthand := value.Addr().Interface().(Shorthand)
	wasLong := source != nil && source.Kind == yaml.MappingNode
	if isShorthand && !wasLong && len(node.Content) == 2 && node.Content[0].Value == short.ShortKey() && node.Content[1].Kind == yaml.ScalarNode {
		return node.Content[1]
	}
	isBareStep := value.Type() == reflect.TypeFor[Step]() && len(node.Content) == 2
	return layOut(node, source, isBareStep)
}

// layOut keeps the author's choice between one line and several, unless the line has grown too long.
func layOut(node, source *yaml.Node, preferLines bool) *yaml.Node {
	if source == nil || source.Kind != node.Kind {
		if !preferLines && yamlfile.FitsOneLine(node) {
			node.Style = yaml.FlowStyle
		}
		return node
	}
	kept := *source
	kept.Content = node.Content
	if yamlfile.Width(node) > yamlfile.Width(source) && !yamlfile.FitsOneLine(node) {
		kept.Style = 0
	}
	return &kept
}

// RawOf returns a typed Kubernetes object as an Editable holds it. Its text may have placeholders.
func RawOf[T any](object T) (Raw, error) {
	text, err := json.Marshal(object)
	if err != nil {
		return Raw{}, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return Raw{}, err
	}
	tree := document.Content[0]
	dropWhatGoAdds(tree)
	if key, _ := yamlfile.Entry(tree, "apiVersion"); key != nil {
		at := slices.Index(tree.Content, key)
		tree.Content = slices.Concat(tree.Content[at:at+2], tree.Content[:at], tree.Content[at+2:])
	}
	yamlfile.Compact(tree)
	return Raw{Tree: tree}, nil
}

func dropWhatGoAdds(node *yaml.Node) {
	node.Line = 0
	if !strings.HasPrefix(node.Value, "$(params.") { // with no quotes, it would take the parameter's type
		node.Style = 0
	}
	for _, child := range node.Content {
		dropWhatGoAdds(child)
	}
	yamlfile.RemoveEmpty(node, "status", "resources", "metadata")
}
