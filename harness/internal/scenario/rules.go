package scenario

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/scenario/apirules"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// CheckObjects finds what the API server would refuse in the objects that the arms apply.
// It is no part of Load, since --set may yet supply a value, and --arm may leave an object out.
func (doc *Document) CheckObjects() error {
	var problems []error
	// An operator's webhook may fill in what is missing.
	hasOperator := doc.Spec.Lab.Kind != nil && len(doc.Spec.Lab.Kind.Install) > 0
	var ignored []field.ErrorType
	if slices.Contains(slices.Collect(maps.Values(doc.Params())), "") {
		ignored = []field.ErrorType{field.ErrorTypeRequired} // --set may supply it
	}
	for _, arm := range doc.Arms {
		var earlier []string
		for step := range AllSteps(arm.Steps()) {
			apply, isApply := step.Args.(*Apply)
			if !isApply {
				continue
			}
			for _, object := range apply.Objects {
				name := valueAt(object.Tree, "metadata", "name")
				// A controller names what it makes after the owner, and applying to that may give only some fields.
				mayExist := slices.ContainsFunc(earlier, func(owner string) bool { return strings.HasPrefix(name, owner+"-") })
				if mayExist || hasOperator {
					problems = appendNew(problems, checkRules(object, errorsOfAPart))
				} else {
					problems = appendNew(problems, checkRules(object, ignored))
				}
				earlier = append(earlier, name)
			}
		}
	}
	return errors.Join(problems[:min(len(problems), mostProblems)]...)
}

// appendNew leaves out the problems that another arm has shown already.
func appendNew(problems, more []error) []error {
	for _, problem := range more {
		if !slices.ContainsFunc(problems, func(known error) bool { return known.Error() == problem.Error() }) {
			problems = append(problems, problem)
		}
	}
	return problems
}

// errorsOfAPart are those that an object may have only because the rest of it comes from elsewhere.
var errorsOfAPart = []field.ErrorType{field.ErrorTypeRequired, field.ErrorTypeNotFound, field.ErrorTypeForbidden}

func checkRules(raw Raw, ignored []field.ErrorType) []error {
	kind := schema.FromAPIVersionAndKind(valueAt(raw.Tree, "apiVersion"), valueAt(raw.Tree, "kind"))
	object, err := kube.Scheme.New(kind)
	if err != nil || strings.HasSuffix(kind.Group, ".x-k8s.io") {
		return nil // a custom resource has the schema of the release that the lab runs
	}
	d := &decoder{file: raw.At.File}
	for key, value := range yamlfile.Pairs(raw.Tree) {
		if t, known := jsonFields(reflect.TypeOf(object).Elem())[key.Value]; known && key.Value != "status" {
			d.checkValues(key.Value, value, t)
		}
	}
	if len(d.problems) > 0 || kubejson.Unmarshal(raw.JSON, object) != nil {
		return d.problems
	}
	for _, problem := range apirules.Check(object) {
		if !slices.Contains(ignored, problem.Type) {
			name := strings.ToLower(kind.Kind) + "/" + valueAt(raw.Tree, "metadata", "name")
			d.fail(nodeAt(raw.Tree, problem.Field), fmt.Errorf("the API would refuse %s: %w", name, problem))
		}
	}
	return d.problems
}

// nodeAt follows a path such as spec.containers[0].name as far as the object has it.
func nodeAt(node *yaml.Node, path string) *yaml.Node {
	place := node
	for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		index, err := strconv.Atoi(part)
		if key, value := yamlfile.Entry(node, part); key != nil {
			place = key
			node = value
		} else if err == nil && node.Kind == yaml.SequenceNode && index < len(node.Content) {
			node = node.Content[index]
			place = node
		} else {
			break
		}
	}
	return place
}

// checkValues holds each value against its type in the API. Unknown keys are checkKeys' business.
func (d *decoder) checkValues(key string, node *yaml.Node, t reflect.Type) {
	switch {
	case yamlfile.IsNull(node):
	case t.Kind() == reflect.Pointer:
		d.checkValues(key, node, t.Elem())
	case readsItself(t):
		d.checkValue(key, node, t)
	case t.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			d.checkValues(key, item, t.Elem())
		}
	case t.Kind() == reflect.Map && node.Kind == yaml.MappingNode:
		for name, value := range yamlfile.Pairs(node) {
			d.checkValues(name.Value, value, t.Elem())
		}
	case t.Kind() == reflect.Struct && node.Kind == yaml.MappingNode:
		fields := jsonFields(t)
		for name, value := range yamlfile.Pairs(node) {
			if inner, known := fields[name.Value]; known {
				d.checkValues(name.Value, value, inner)
			}
		}
	default:
		d.checkValue(key, node, t)
	}
}

func (d *decoder) checkValue(key string, node *yaml.Node, t reflect.Type) {
	value, err := toJSON(node)
	if err == nil {
		err = kubejson.Unmarshal(value, reflect.New(t).Interface())
	}
	valid := apirules.Values(t)
	switch {
	case err != nil:
		d.fail(node, fmt.Errorf("%s: the API needs %s here, not %.60s", key, describe(t), value))
	case valid != nil && node.Value != "" && !slices.Contains(valid, node.Value):
		d.fail(node, suggest.Unknown(key, node.Value, valid))
	}
}

func describe(t reflect.Type) string {
	switch {
	case readsItself(t):
		return "a valid " + t.Name()
	case t == reflect.TypeFor[[]byte]():
		return "text in base64"
	}
	switch t.Kind() {
	case reflect.String:
		return "text, in quotes"
	case reflect.Bool:
		return "true or false, with no quotes"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	default:
		return "a whole number, with no quotes"
	}
}
