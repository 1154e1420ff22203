package main

import (
	"encoding/json"
	"reflect"

	"github.com/invopop/jsonschema"

	"github.com/wedge/wedge/harness/internal/scenario"
)

// A plain is a type that a file gives as one value.
type plain struct {
	// name is how the reference calls it.
	name   string
	schema jsonschema.Schema
}

func expression(name string) plain { return plain{name, jsonschema.Schema{Type: "string"}} }

var plains = map[reflect.Type]plain{
	reflect.TypeFor[scenario.Duration]():      {"duration", jsonschema.Schema{Type: "string", Pattern: `^(\d+(\.\d+)?(ms|s|m|h))+$`}},
	reflect.TypeFor[scenario.Count]():         {"count", jsonschema.Schema{Type: "integer", Minimum: "1", Maximum: "1000"}},
	reflect.TypeFor[int]():                    {"number", jsonschema.Schema{Type: "integer", Minimum: "0"}},
	reflect.TypeFor[bool]():                   {"true or false", jsonschema.Schema{Type: "boolean"}},
	reflect.TypeFor[scenario.Name]():          {"name", jsonschema.Schema{Type: "string", Pattern: `^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`}},
	reflect.TypeFor[scenario.Object]():        {"KIND/NAME", jsonschema.Schema{Type: "string", Pattern: `^[^/]+/[^/]+$`}},
	reflect.TypeFor[scenario.Worker]():        {"worker", jsonschema.Schema{Type: "string", Pattern: `^(worker-\d+|controller)$`}},
	reflect.TypeFor[scenario.Raw]():           {"mapping", jsonschema.Schema{Type: "object"}},
	reflect.TypeFor[scenario.Param]():         {"value", jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}}}},
	reflect.TypeFor[scenario.TextFile]():      expression("path"),
	reflect.TypeFor[scenario.KindConfig]():    expression("path"),
	reflect.TypeFor[scenario.ManifestFile]():  expression("path"),
	reflect.TypeFor[scenario.Folder]():        expression("path"),
	reflect.TypeFor[scenario.Range]():         expression("range of releases"),
	reflect.TypeFor[scenario.Word]():          {"word", jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number"}}}},
	reflect.TypeFor[scenario.Location]():      {"place", jsonschema.Schema{Type: "string", Pattern: `^(host|nodes|worker-\d+|controller)$`}},
	reflect.TypeFor[scenario.Selector]():      expression("selector"),
	reflect.TypeFor[scenario.FieldSelector](): expression("field selector"),
	reflect.TypeFor[scenario.Pattern]():       expression("regular expression"),
	reflect.TypeFor[scenario.Test]():          expression("CEL"),
	reflect.TypeFor[scenario.ParamTest]():     expression("CEL"),
	reflect.TypeFor[scenario.FindingTest]():   expression("CEL"),
	reflect.TypeFor[scenario.Expression]():    expression("CEL"),
}

func choicesOf(t reflect.Type) []string {
	if choice, ok := reflect.TypeAssert[scenario.Choice](reflect.Zero(t)); ok && t.Kind() == reflect.String {
		_, values := choice.Choices()
		return values
	}
	return nil
}

func fixedKeysOf(t reflect.Type) []string {
	fixed, ok := reflect.TypeAssert[scenario.FixedMap](reflect.Zero(t))
	if !ok {
		return nil
	}
	return fixed.FixedKeys()
}

// fixedMapSchema is for a map whose values are written as text.
func fixedMapSchema(t reflect.Type) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	for _, key := range fixedKeysOf(t) {
		s.Properties.Set(key, &jsonschema.Schema{Type: "string"})
	}
	return s
}

// orPlaceholder lets $(params.x) stand for any plain value.
func orPlaceholder(s jsonschema.Schema) *jsonschema.Schema {
	if s.Pattern == "" && s.Enum == nil && s.Type != "integer" && s.Type != "boolean" {
		return &s
	}
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{&s, {Type: "string", Pattern: `\$\(`}}}
}

func plainSchema(t reflect.Type) *jsonschema.Schema {
	if p, ok := plains[t]; ok {
		return orPlaceholder(p.schema)
	}
	if fixedKeysOf(t) != nil {
		return fixedMapSchema(t)
	}
	values := choicesOf(t)
	if values == nil {
		return nil
	}
	s := jsonschema.Schema{Type: "string"}
	for _, value := range values {
		s.Enum = append(s.Enum, value)
	}
	if t == reflect.TypeFor[scenario.FindingID]() { // the scenario's own detectors have ids too
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{&s, {Type: "string"}}}
	}
	return orPlaceholder(s)
}

func jsonSchema(docs comments) ([]byte, error) {
	shortKeys := map[string]bool{}
	reflector := jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, LookupComment: docs.of,
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			shortKeys[t.Name()] = t.Implements(reflect.TypeFor[scenario.Shorthand]())
			return plainSchema(t)
		}}
	schema := reflector.Reflect(&scenario.Scenario{})
	schema.Title = "Wedge scenario"
	for key, value := range map[string]string{"apiVersion": scenario.APIVersion, "kind": "Scenario"} {
		property, _ := schema.Properties.Get(key)
		property.Const = value
	}
	step := schema.Definitions["Step"]
	reflector.ExpandedStruct = false
	for _, args := range scenario.Verbs() {
		verb := reflector.Reflect(args)
		for name, definition := range verb.Definitions {
			if name != "Step" {
				schema.Definitions[name] = definition
			}
		}
		step.Properties.Set(args.Verb().Name, &jsonschema.Schema{Ref: verb.Ref, Description: docs.of(reflect.TypeOf(args).Elem(), "")})
		step.OneOf = append(step.OneOf, &jsonschema.Schema{Required: []string{args.Verb().Name}})
	}
	for name, definition := range schema.Definitions {
		if shortKeys[name] {
			schema.Definitions[name] = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, definition}}
		}
	}
	text, err := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n'), err
}
